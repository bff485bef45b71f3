"""A file's bytes, unpacked and within limits."""

import gzip
import io
import zlib
from pathlib import Path

from ls_consensus.errors import ConsensusError

MAX_BYTES = 16 * 2**30
# Exports shrink 10 to 60 times, and a file of one repeated byte 1,000 times.
MAX_PACKING = 300
_ALWAYS_UNPACKED = 32 * 2**20
_CHUNK = 2**20
_GZIP = b"\x1f\x8b"


def read_content(path: Path) -> bytes:
    check_size(path, unpacked=path.stat().st_size, packed=MAX_BYTES)
    content = path.read_bytes()
    return _unpack(path, content) if content.startswith(_GZIP) else content


def check_size(path: Path, *, unpacked: int, packed: int) -> None:
    if unpacked > MAX_BYTES:
        raise ConsensusError(f"{path} holds over {MAX_BYTES >> 30} GB. Export fewer tasks at a time.")
    if unpacked > max(_ALWAYS_UNPACKED, MAX_PACKING * packed):
        raise ConsensusError(
            f"{path} unpacks to over {MAX_PACKING} times its size, which no export does. "
            "If you trust it, give it uncompressed, as JSON or CSV."
        )


def _unpack(path: Path, content: bytes) -> bytes:
    packed, unpacked = io.BytesIO(content), io.BytesIO()
    try:
        with gzip.open(packed) as stream:
            while chunk := stream.read(_CHUNK):
                unpacked.write(chunk)
                check_size(path, unpacked=unpacked.tell(), packed=packed.tell())
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ConsensusError(
            f"{path} is cut off or damaged near byte {packed.tell():,} ({error}). Copy or export it again."
        ) from None
    return unpacked.getvalue()

"""Reads a JSON export."""

import gzip
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ls_consensus.errors import ConsensusError
from ls_consensus.formats.config import parse_config
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import Task, decode_task


def read_project(path: Path, config: Path) -> Project:
    return Project(path.name, parse_config(config.read_bytes()), _read_tasks(path))


def _read_tasks(path: Path) -> Iterator[Task]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    try:
        yield from map(decode_task, msgspec.json.decode(content, type=list[msgspec.Raw]))
    except msgspec.DecodeError as error:
        raise ConsensusError(
            f"{path} is not a list of tasks ({error}). Export the project as JSON."
        ) from None

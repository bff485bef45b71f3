"""A TextArea that holds 3D structures as PDB or mmCIF text. Label Studio has no control for them."""

import re
from collections.abc import Sequence
from zlib import crc32

import msgspec

from crowd_consensus.structured.structures import Structure, StructureKind
from ls_consensus.errors import ConsensusError
from ls_consensus.formats.codecs.base import StructuredCodec, ValueCodec
from ls_consensus.formats.tasks import Json, Result

# An atom record with its coordinates, or the table of them in mmCIF.
_ATOMS = re.compile(r"^(?:ATOM  .{24}(?:[ \d-]{4}\.\d{3}){3}|\s*_atom_site\.Cartn_x)", re.MULTILINE)


class _Value(msgspec.Struct):
    text: list[str]


class Structures(StructuredCodec[Structure], ValueCodec[Structure]):
    counts_every_annotation = True

    def decode(self, result: Result, data: Json) -> Structure | None:
        entries = msgspec.convert(result.value, _Value).text
        if sum("\n" in entry.strip() and _has_atoms(entry) for entry in entries) > 1:
            raise ValueError("it holds several structures; submit each as an annotation of its own")
        try:
            return Structure.parse("\n".join(entries))
        except ImportError as error:
            raise ConsensusError(str(error)) from None

    def encode(self, answer: Structure, data: Json) -> Json:
        return {"text": [answer.text]}

    def kind(self) -> StructureKind:
        return StructureKind()

    def describe(self, answer: Structure) -> str:
        units = "nucleotides" if answer.is_nucleic else "residues"
        return f"structure {crc32(answer.coordinates.tobytes()):08x} of {len(answer.residues)} {units}"


def are_structures(answers: Sequence[Sequence[str]]) -> bool:
    """Whether most of a TextArea's answers, each a list of entries, hold atoms."""
    return 2 * sum(any(map(_has_atoms, entries)) for entries in answers) > len(answers)


def _has_atoms(text: str) -> bool:
    return ("ATOM" in text or "_atom_site" in text) and _ATOMS.search(text) is not None

"""Reading one point per residue from PDB or mmCIF text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from crowd_consensus.arrays import Floats

if TYPE_CHECKING:
    import gemmi

_MIN_RESIDUES = 3
"""Fewer do not fix a superposition."""
_MAX_RESIDUES = 100_000
"""Several ribosomes."""
_MAX_COORDINATE = 1e5
_NUCLEOTIDE_ATOMS = ("C3'", "C3*")
_REPEATED_RESIDUE = "The structure repeats a residue number within a chain. Give each chain its own name."


class ResidueId(NamedTuple):
    chain: int
    """The chain's place in the file, or 0 if the numbers run on from chain to chain. Its name is ignored."""
    number: int
    insertion: str


@dataclass(frozen=True)
class Structure:
    """The first model of a file: its CA atoms and, for nucleic acids, its C3' atoms."""

    text: str = field(repr=False)
    residues: tuple[ResidueId, ...] = field(compare=False, repr=False)
    coordinates: Floats = field(compare=False, repr=False)
    """(n_residues, 3) in ångströms."""
    is_nucleic: bool = field(compare=False)
    """Whether most residues are nucleotides."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError if the text is no structure, and ImportError without the `structures` extra."""
        found = list(_backbone(_read(text)))
        if not _MIN_RESIDUES <= len(found) <= _MAX_RESIDUES:
            raise ValueError(
                f"The structure has {len(found)} residues with a CA or C3' atom. "
                f"Give PDB or mmCIF text with {_MIN_RESIDUES} to {_MAX_RESIDUES:,} of them."
            )
        residues = tuple(residue for residue, _ in found)
        if len({residue[1:] for residue in residues}) == len(set(residues)):
            residues = tuple(ResidueId(0, number, insertion) for _, number, insertion in residues)
        if len(set(residues)) < len(residues):
            raise ValueError(_REPEATED_RESIDUE)
        coordinates = np.array([atom.pos.tolist() for _, atom in found])
        if not (np.abs(coordinates) < _MAX_COORDINATE).all():
            raise ValueError(
                "The structure has missing or absurd coordinates. Correct or remove those atoms."
            )
        n_nucleotides = sum(atom.name in _NUCLEOTIDE_ATOMS for _, atom in found)
        return cls(text, residues, coordinates, 2 * n_nucleotides > len(found))


def _read(text: str) -> "gemmi.Structure":
    try:
        import gemmi
    except ImportError as error:
        raise ImportError(
            "3D structures need gemmi. Install it with: pip install 'label-studio-consensus[structures]'"
        ) from error
    try:
        # gemmi needs the last line ended, and Label Studio trims the text.
        structure = gemmi.read_structure_string(text.lstrip("\ufeff") + "\n", format=gemmi.CoorFormat.Detect)
    except (RuntimeError, ValueError, IndexError) as error:
        raise ValueError(f"The text is not valid PDB or mmCIF ({error}). Paste the whole file.") from error
    return structure


def _backbone(structure: "gemmi.Structure") -> Iterator[tuple[ResidueId, "gemmi.Atom"]]:
    """Each residue's representative atom. Chains without any, such as water, are not counted."""
    place = 0
    for chain in structure[0] if len(structure) else ():
        found = [
            (ResidueId(place, residue.seqid.num, residue.seqid.icode), atom)
            for residue in chain.first_conformer()
            if residue.seqid.num is not None and (atom := _representative(residue))
        ]
        place += bool(found)
        yield from found


def _representative(residue: "gemmi.Residue") -> "gemmi.Atom | None":
    import gemmi

    if residue.het_flag == "H":
        # Modified residues count. Ligands do not, though a calcium ion is called CA and ATP has a C3'.
        known = gemmi.find_tabulated_residue(residue.name)
        if not (known and (known.is_amino_acid() or known.is_nucleic_acid())):
            return None
    for name in ("CA", *_NUCLEOTIDE_ATOMS):
        if atom := residue.find_atom(name, "*"):
            if len(residue[name]) > 1 and not atom.has_altloc():
                raise ValueError(_REPEATED_RESIDUE)
            return atom
    return None

"""3D structures of proteins and RNA, compared by TM-score. They are selected whole, so they stay valid."""

from crowd_consensus.structured.structures.kind import StructureKind
from crowd_consensus.structured.structures.structure import Structure

__all__ = ["Structure", "StructureKind"]

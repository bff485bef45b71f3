"""Answers that are compared by similarity: spans, shapes, text, rankings and 3D structures."""

from crowd_consensus.structured.crowd import Crowd
from crowd_consensus.structured.kind import FusibleKind, Kind
from crowd_consensus.structured.methods import METHODS, Auto, Exemplar, Fusion, Medoid, PlainMedoid

__all__ = ["METHODS", "Auto", "Crowd", "Exemplar", "FusibleKind", "Fusion", "Kind", "Medoid", "PlainMedoid"]

"""Turn several annotators' answers into one consensus, and learn whom to trust."""

from crowd_consensus.classification import AEFN, DawidSkene, MajorityVote
from crowd_consensus.result import AnnotatorResult, AnnotatorStatus, Consensus, TaskStatus

__all__ = [
    "AEFN",
    "AnnotatorResult",
    "AnnotatorStatus",
    "Consensus",
    "DawidSkene",
    "MajorityVote",
    "TaskStatus",
]

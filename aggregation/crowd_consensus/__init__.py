"""Turn several annotators' answers into one consensus, and learn whom to trust."""

from crowd_consensus.classification import AEFN, DawidSkene, MajorityVote
from crowd_consensus.classification.numbers.numeric import Numeric
from crowd_consensus.classification.numbers.ordinal import Ordinal
from crowd_consensus.classification.sets.hierarchy import Hierarchy
from crowd_consensus.classification.sets.multiple import MultipleChoice
from crowd_consensus.result import AnnotatorResult, AnnotatorStatus, Consensus, TaskStatus

__all__ = [
    "AEFN",
    "AnnotatorResult",
    "AnnotatorStatus",
    "Consensus",
    "DawidSkene",
    "Hierarchy",
    "MajorityVote",
    "MultipleChoice",
    "Numeric",
    "Ordinal",
    "TaskStatus",
]

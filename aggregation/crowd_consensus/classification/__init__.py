"""Answers that are a class, a set of classes or a number."""

from crowd_consensus.classification.estimators import (
    AEFN,
    GMMMAPML,
    MAPML,
    METHODS,
    Classifier,
    DawidSkene,
    MajorityVote,
    PaperAEFN,
)

__all__ = ["AEFN", "GMMMAPML", "MAPML", "METHODS", "Classifier", "DawidSkene", "MajorityVote", "PaperAEFN"]

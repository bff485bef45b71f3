"""Answers that are a class, a set of classes or a number."""

from crowd_consensus.classification.estimators import AEFN, METHODS, Classifier, DawidSkene, MajorityVote

__all__ = ["AEFN", "METHODS", "Classifier", "DawidSkene", "MajorityVote"]

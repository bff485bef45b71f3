"""How much each annotator's vote counts, learned from how far their answers lie from their colleagues'."""

from typing import Any

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.crowd import Crowd
from crowd_consensus.structured.testimony import testimony

_ROUNDS = 8
"""The ratios have settled by then, and more rounds only favour annotators who share mistakes."""
_ERROR_FLOOR = 0.02
"""Added to every error, so that one slip on an easy task is not infinitely worse than none."""
_PRIOR_TASKS = 2.0
"""Every annotator starts with this many tasks of typical error."""
_SHARPNESS = 1.5
"""Weights go with the error ratio to minus this power. 1 would be right if mistakes were Gaussian."""


def vote_weights(crowd: Crowd[Any]) -> Floats:
    """(n_answers,) weights that sum to 1 on each task."""
    return crowd.shares(crowd.evidence * error_ratios(crowd)[crowd.votes.annotator] ** -_SHARPNESS)


def error_ratios(crowd: Crowd[Any]) -> Floats:
    """(n_annotators,) error relative to colleagues on the same tasks, where 1 is typical."""
    votes = crowd.votes
    has_gold, count = crowd.has_gold[votes.task], testimony(crowd)
    ratio: Floats = np.ones(votes.n_annotators)
    if not count.any():
        return ratio
    distance = crowd.similarity.map(lambda block: 1 - block).between(crowd.seat)
    for _ in range(_ROUNDS):
        weight = crowd.evidence / ratio[votes.annotator]
        colleagues = np.maximum(crowd.colleagues_total(weight), 1e-12)
        to_colleagues = distance @ weight
        # Half the colleagues' distance to one another is their own noise, not this answer's.
        noise = np.maximum(crowd.colleague_pairs_total(weight * to_colleagues), 0) / (2 * colleagues**2)
        error = np.maximum(to_colleagues / colleagues - noise, 0)
        error = np.where(has_gold, 1 - crowd.gold_similarity, error) + _ERROR_FLOOR
        # A task's difficulty is shrunk to the project's, or two annotators could never be told apart.
        seen, expected = error * count, ratio[votes.annotator] * count
        difficulty = (crowd.task_total(seen) + seen.sum() / expected.sum()) / (crowd.task_total(expected) + 1)
        ratio = (votes.sum_by_annotator(seen / difficulty) + _PRIOR_TASKS) / (
            votes.sum_by_annotator(count) + _PRIOR_TASKS
        )
    return ratio

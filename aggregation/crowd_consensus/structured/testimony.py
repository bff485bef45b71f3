"""How much each answer tells about its author, and how gold outweighs colleagues."""

from typing import Any

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.crowd import Crowd
from crowd_consensus.structured.kind import ROUNDING

_LEAST_VARIANCE = 0.01
_NOISE_ALLOWANCE = 2.0
"""Gold contradicts colleagues only by what exceeds this many times the variance that chance explains."""


def testimony(crowd: Crowd[Any]) -> Floats:
    """(n_answers,) in independent tasks: 0 for an answer that can be compared with nothing.

    Shared mistakes do not average out. Where gold shows that agreement with colleagues misjudges annotators,
    any number of tasks without gold is worth only a few with it.
    """
    votes = crowd.votes
    has_gold = crowd.has_gold[votes.task]
    # Copies of one suggestion add up to one answer, and their agreement shows nothing.
    has_colleagues = (votes.overlap[votes.task] > 1) & (crowd.task_total(crowd.evidence) > 1 + ROUNDING)
    by_gold, by_colleagues = crowd.evidence * has_gold, crowd.evidence * (has_colleagues & ~has_gold)
    if not (has_gold & has_colleagues).any():
        return by_gold + by_colleagues
    bias = _colleagues_bias(crowd, crowd.evidence * has_colleagues, by_gold * has_colleagues)
    is_tested = votes.sum_by_annotator(by_gold) > 0
    discount = 1 + is_tested * bias * votes.sum_by_annotator(by_colleagues)
    count: Floats = by_gold + by_colleagues / discount[votes.annotator]
    return count


def _colleagues_bias(crowd: Crowd[Any], compared: Floats, compared_on_gold: Floats) -> float:
    """The variance across annotators of gold's verdict less colleagues', over that of a single task."""
    votes, peer = crowd.votes, crowd.peer_similarity
    usual = votes.sum_by_annotator(compared * peer) / np.maximum(votes.sum_by_annotator(compared), 1e-12)
    noise = np.average((peer - usual[votes.annotator]) ** 2, weights=compared) + _LEAST_VARIANCE
    gap = np.nan_to_num(crowd.gold_similarity - peer)
    gap -= crowd.task_total(crowd.shares(crowd.evidence) * gap)
    tasks = votes.sum_by_annotator(compared_on_gold)
    squares = votes.sum_by_annotator(compared_on_gold * gap)[tasks > 0] ** 2 / tasks[tasks > 0]
    return max(float((squares / noise - _NOISE_ALLOWANCE).sum() / tasks.sum()), 0.0)

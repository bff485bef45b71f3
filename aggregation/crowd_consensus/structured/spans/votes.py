"""What the votes say of each candidate span."""

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.groups import sum_by
from crowd_consensus.structured.spans.candidates import Candidates

_BAR = 0.4
"""Times the vote that a drawn span usually gets. Annotators overlook far more spans than they invent."""
_LEAST_USUAL_VOTE = 0.5
"""Or the bar would sink to nothing where nobody confirms anybody."""
_NEAR_CREDIT = 0.25
"""What a vote for an overlapping span is worth, so that disputed boundaries do not lose the region."""
_FULL_VOTE = 0.9
"""Votes are scaled to end here, which keeps their log odds finite."""
_PRIOR_SPANS = 5.0
"""Every rate starts with this many ordinary spans."""
_USUALLY_REAL = 0.3
"""The share of lone spans that are real in the crowds for which `_BAR` is right."""
_LONE_WEIGHT = 1.5
"""Above 1, as the weights of good annotators lift their lone spans well over the bar."""


def vote_log_odds(candidates: Candidates, task_evidence: Floats) -> Floats:
    """(n,) positive for the candidates that the votes alone would keep.

    The bar is high in a crowd that agrees and low in one that does not. The more evidence a task has, the
    more its votes count against the wording.
    """
    support = candidates.total(candidates.draws.weight * _reliability(candidates))
    vote = support / (support + (1 - candidates.vote).clip(0)) + _NEAR_CREDIT * candidates.near_vote
    weight = vote * (candidates.n_answers > 1)
    usual = max((weight @ vote + _PRIOR_SPANS) / (weight.sum() + _PRIOR_SPANS), _LEAST_USUAL_VOTE)
    margin = _log_odds(vote) - _log_odds(_BAR * usual)
    log_odds: Floats = np.sqrt(task_evidence[candidates.task] / 2) * margin + _lone_penalty(candidates)
    return log_odds


def _reliability(candidates: Candidates) -> Floats:
    """(n_draws,) how much of the text that its annotator marks colleagues mark too, relative to the crowd.

    This exposes those who mark whole paragraphs even where they have a single colleague.
    """
    candidate, _, annotator, weight, _ = candidates.draws
    colleagues = (candidates.vote + candidates.near_vote)[candidate] - weight
    confirmed = (colleagues / (1 - weight).clip(1e-9)).clip(0, 1)
    length = candidates.length[candidate]
    size = (candidates.n_answers[candidate] > 1) * length / length.mean()
    usual = (confirmed @ size + 1) / (size.sum() + 1)
    own = (sum_by(annotator, confirmed * size) / usual + _PRIOR_SPANS) / (
        sum_by(annotator, size) + _PRIOR_SPANS
    )
    reliability: Floats = own[annotator]
    return reliability


def _lone_penalty(candidates: Candidates) -> Floats:
    """(n,) log odds against spans that one person drew, if there are far more than oversights explain.

    As in capture and recapture, the spans that two and three drew tell how many real ones only one will.
    """
    n_drawn, n_answers = candidates.n_drawn, candidates.n_answers
    first, second = candidates.overlaps[:2]
    is_counted = n_answers > 2
    is_counted[np.where(candidates.vote[first] < candidates.vote[second], first, second)] = False
    ones, twos, threes = (n_answers[is_counted & (n_drawn == count)] for count in (1, 2, 3))
    odds_of_missing = (((twos - 2) / 3).sum() + 1) / (len(threes) + 1)
    n_real = (2 / (twos - 1)).sum() * odds_of_missing
    share = (n_real + _PRIOR_SPANS * _USUALLY_REAL) / (len(ones) + _PRIOR_SPANS)
    loneness = ((n_drawn == 1) & (n_answers > 2)) * (1 - candidates.near_vote / candidates.vote).clip(0)
    penalty: Floats = _LONE_WEIGHT * np.log(min(share / _USUALLY_REAL, 1)) * loneness
    return penalty


def _log_odds(vote: Floats | float) -> Floats:
    scaled = _FULL_VOTE * np.clip(vote, 1e-12, 1)
    log_odds: Floats = np.log(scaled / (1 - scaled))
    return log_odds

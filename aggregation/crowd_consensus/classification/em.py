"""The EM loop that every method shares. A method is its way from one posterior to the next one's logits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.classification.cells import Cells
from crowd_consensus.classification.components import Components

TINY = 1e-10
"""Stands in for a probability of zero, whose logarithm would silence all other evidence."""
# The paper's epsilon, applied to the root mean square change of the probabilities.
_TOLERANCE = 1e-3
# Tasks per pass of the softmax: few enough to stay in the processor's cache.
_BLOCK = 8192


@dataclass(frozen=True)
class Fit:
    """What a method concludes."""

    posterior: Floats
    """(n_tasks, n_candidates): the probabilities to report."""
    weight: Floats
    """(n_answers,) on any scale, before sample weights."""
    working_posterior: Floats
    """The posterior that annotators are measured against."""
    components: Components | None = None


def run_em(cells: Cells, posterior: Floats, step: Callable[[Floats], Floats], *, max_rounds: int) -> Floats:
    """Alternate `step` and the E-step until the posterior has settled."""
    for _ in range(max_rounds):
        previous, posterior = posterior, with_gold(cells, softmax(step(posterior)))
        change = posterior - previous
        if np.vdot(change, change) <= _TOLERANCE**2 * change.size:
            break
    return posterior


def vote_shares(cells: Cells) -> Floats:
    """(n_tasks, n_candidates): the majority vote's posterior, with which EM starts."""
    return with_gold(cells, normalize(cells.tally + TINY * (cells.candidates < cells.answers.n_classes)))


def with_gold(cells: Cells, posterior: Floats) -> Floats:
    """Make the posterior certain, in place, wherever there is gold."""
    known = np.flatnonzero(cells.answers.has_gold)
    posterior[known] = cells.candidates[known] == cells.answers.gold[known, None]
    return posterior


def softmax(logits: Floats) -> Floats:
    """Turn each row into probabilities."""
    probabilities = np.empty_like(logits)
    for start in range(0, len(logits), _BLOCK):
        # NumPy reduces far faster across a few long rows than along many short ones.
        columns = logits[start : start + _BLOCK].T.copy()
        columns -= columns.max(axis=0)
        odds = np.exp(columns, dtype=np.float32, casting="same_kind")
        odds /= odds.sum(axis=0)
        probabilities[start : start + _BLOCK] = odds.T
    return probabilities


def normalize(values: Floats) -> Floats:
    """Scale the last axis to sum to 1."""
    return values / (values @ np.ones(values.shape[-1], values.dtype))[..., None]


def log(probabilities: Floats) -> Floats:
    """The logarithm, with minus infinity for what is impossible."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities)

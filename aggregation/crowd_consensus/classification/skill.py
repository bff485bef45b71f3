"""An annotator's skill and its uncertainty, from their expected confusion counts.

With class shares p and a confusion matrix t, skill is the sum over true classes c and given classes l of
p[c] t[c, l] ([c = l] - p[l]) / (1 - p.p). For two classes that is sensitivity + specificity - 1.
"""

from typing import NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.classification.cells import Cells
from crowd_consensus.classification.em import TINY, normalize

LEAST_ANSWERS = 4.5
"""Under five checked answers, with room for rounding, a skill counts as unknown."""

# The part of the standard deviation that no number of answers removes.
_MODEL_ERROR = 0.025
# The most that a vote's weight assumes, however flawless the annotator has been.
_MAX_SKILL = 0.98
# How many of the crowd's answers each matrix starts with.
_PRIOR_ANSWERS = 2
# The signal-to-noise ratio with which an answer reveals the truth. Gold has the highest.
_LEAST_SIGNAL, _MOST_SIGNAL = 0.05, 9.0
# The colleagues' noise counts twice: in their answers, and in the estimates of their skill.
_COLLEAGUE_NOISE = 2


class Skill(NamedTuple):
    mean: Floats
    """(n_matrices,)"""
    sd: Floats
    """(n_matrices,)"""
    counts: Floats
    """(n_cells,): the expected answers behind them."""


def estimate_skill(cells: Cells, posterior: Floats) -> Skill:
    """Treat each row of each matrix as a Dirichlet variable, whose moments have closed forms."""
    counts = cells.count_checked(posterior)
    if cells.answers.n_classes == 1:
        # Where everybody gives the one answer, nobody has shown more than a constant would.
        return Skill(np.ones(cells.n_matrices), np.ones(cells.n_matrices), counts)
    share = normalize(cells.sum_rows(counts).sum(axis=0) + 0.5)
    size, credit, spread = _row_moments(cells, counts, share)
    beyond_chance = 1 - share @ share
    skill = np.clip(credit @ share / beyond_chance, -1, 1)

    # The counts treat the posterior as the truth, but it is only as sure as the colleagues make it.
    unsure_truth = _COLLEAGUE_NOISE * share * (1 - share) / _colleagues_signal(cells, skill)[:, None]
    variance = ((spread + unsure_truth) / (size + 1)) @ share**2
    # With many classes most rows are empty, and lean on the same few answers.
    n_answers = np.bincount(cells.matrix, counts, cells.n_matrices)
    pooled = skill * (1 - skill) / (n_answers + 1)
    sd = np.sqrt(np.maximum(variance / beyond_chance**2, pooled) + _MODEL_ERROR**2)
    return Skill(skill, np.where(n_answers < LEAST_ANSWERS, np.maximum(sd, 1), sd), counts)


def vote_weight(skill: Floats, n_classes: int) -> Floats:
    """The log odds that one answer gives its class, from someone who knows it or else guesses evenly."""
    known = np.clip(skill, 0, _MAX_SKILL)
    return np.log1p(n_classes * known / (1 - known))


def _row_moments(cells: Cells, counts: Floats, share: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's size, and the mean and variance of its answers' credit, all (n_matrices, n_classes)."""
    credit = cells.is_right - share[cells.given]
    sums = np.stack([cells.sum_rows(values) for values in (counts, counts * credit, counts * credit**2)])
    # The crowd's row starts with one answer that is a toss between a right one and a guess.
    toss = np.stack([np.ones_like(share), (1 - share) / 2, (1 - share) / 2])
    parent = sums.sum(axis=1, keepdims=True) + toss[:, None]
    if cells.n_groups > 1:
        whole = np.stack([cells.sum_groups(table) for table in sums]) + parent / parent[0]
        parent = whole.repeat(cells.n_groups, axis=1)
    prior = parent / parent[0]
    # On a class that they have hardly met, someone is as far from their parent as they are elsewhere.
    excess = (sums[1] - sums[0] * prior[1]).sum(axis=1) / (sums[0].sum(axis=1) + _PRIOR_ANSWERS)
    strength = _PRIOR_ANSWERS / cells.answers.n_classes
    sums += strength * prior
    spread = np.maximum(sums[2] / sums[0] - (sums[1] / sums[0]) ** 2, 0)
    return sums[0], (sums[1] + strength * excess[:, None]) / sums[0], spread


def _colleagues_signal(cells: Cells, skill: Floats) -> Floats:
    """(n_matrices,): how clearly gold and the other answers show the truth, on the mean checked task."""
    answers = cells.answers
    own = np.minimum(skill**2 / (1 - skill**2 + TINY), _MOST_SIGNAL)
    by_task = cells.presence @ own + _MOST_SIGNAL * answers.has_gold
    total, n_answers = (cells.presence.T @ (values * answers.is_checked) for values in (by_task, 1.0))
    return np.asarray(np.maximum(total / (n_answers + TINY) - own, _LEAST_SIGNAL))

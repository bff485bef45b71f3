"""Algorithm 2 of the AEFN paper, and the earlier methods that it contains.

Without the filter it is GMM-MAPML, with one component it is MAP-ML, and without features it is Dawid-Skene.
Sums run over the answers that exist, and a confusion matrix generalises sensitivity and specificity.
"""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crowd_consensus.arrays import Floats, Mask
from crowd_consensus.classification.cells import Cells
from crowd_consensus.classification.components import MAX_COMPONENTS, Components
from crowd_consensus.classification.em import TINY, Fit, log, normalize, run_em, vote_shares
from crowd_consensus.classification.skill import estimate_skill, vote_weight

_MAX_ROUNDS = 50
# The paper's regression has no penalty. This one only keeps it finite where the classes are separable.
_INVERSE_PENALTY = 1e6


def fit_published(
    cells: Cells,
    *,
    inputs: Floats | None = None,
    responsibility: Floats | None = None,
    filter_below: float = 0.0,
) -> Fit:
    """Fit with a logistic prior on `inputs` (n_tasks, n_inputs) and a mixture (n_tasks, n_components)."""
    step = _Step(cells, inputs, responsibility, filter_below)
    # The first round rests on the vote alone, so nobody is filtered in it.
    posterior = run_em(cells, vote_shares(cells), step, max_rounds=1)
    step.may_filter = True
    posterior = run_em(cells, posterior, step, max_rounds=_MAX_ROUNDS - 1)

    annotator = cells.answers.votes.annotator
    weight = vote_weight(estimate_skill(cells, posterior).mean, cells.answers.n_classes)
    if responsibility is None:
        return Fit(posterior, (weight * step.is_good[0])[annotator], posterior)
    likeliest = responsibility.argmax(axis=1)
    is_kept = step.is_good[likeliest[cells.answers.votes.task], annotator]
    return Fit(
        posterior, weight[annotator] * is_kept, posterior, Components(likeliest, responsibility.max(axis=1))
    )


def fit_mixture(inputs: Floats) -> Floats:
    """(n_tasks, n_components): the responsibilities of the diagonal Gaussian mixture with the best BIC."""
    from sklearn.mixture import GaussianMixture

    n_distinct = len(np.unique(inputs, axis=0))
    if n_distinct == 1:
        return np.ones((len(inputs), 1))
    mixtures = [
        _fit_quietly(GaussianMixture(size, covariance_type="diag", random_state=0), inputs)
        for size in range(1, min(MAX_COMPONENTS, n_distinct) + 1)
    ]
    return np.asarray(min(mixtures, key=lambda mixture: mixture.bic(inputs)).predict_proba(inputs))


@dataclass
class _Step:
    """Lines 6 to 21 of the algorithm."""

    cells: Cells
    inputs: Floats | None
    responsibility: Floats | None
    filter_below: float
    may_filter: bool = False
    is_good: Mask = field(init=False)
    """(n_components, n_annotators)"""
    _regression: Any = None

    def __post_init__(self) -> None:
        n_components = 1 if self.responsibility is None else self.responsibility.shape[1]
        self.is_good = np.ones((n_components, self.cells.n_matrices), bool)

    def __call__(self, posterior: Floats) -> Floats:
        if self.responsibility is None:
            logits = self._evidence(posterior, 0)
        else:
            logits, likeliest = np.empty_like(posterior), self.responsibility.argmax(axis=1)
            for component, share in enumerate(self.responsibility.T):
                inside = likeliest == component
                logits[inside] = self._evidence(posterior * share[:, None], component)[inside]
        logits += log(self.cells.restrict(self._prior(posterior)))
        return logits

    def _evidence(self, posterior: Floats, component: int) -> Floats:
        cells, n_classes = self.cells, self.cells.answers.n_classes
        counts = cells.count(posterior)
        size = cells.sum_rows(counts)
        # A row without answers is 0/0 in the paper. Here it is uniform.
        rate = (counts + TINY / n_classes) / (cells.at_row(size) + TINY) * cells.is_named
        if self.may_filter and self.filter_below > 0 and n_classes > 1:
            hit_rate = (cells.sum_rows(counts * cells.is_right) + TINY / n_classes) / (size + TINY)
            score = np.abs(hit_rate[:, :n_classes].sum(axis=1) - 1) / (n_classes - 1)
            self.is_good[component] &= score >= self.filter_below
        return cells.sum_evidence(np.log(np.maximum(rate, TINY)) * self.is_good[component, cells.matrix])

    def _prior(self, posterior: Floats) -> Floats:
        if self.inputs is None or self.cells.answers.n_classes == 1:
            return normalize(self.cells.sum_by_class(posterior) + TINY)
        from sklearn.linear_model import LogisticRegression

        if self._regression is None:
            self._regression = LogisticRegression(C=_INVERSE_PENALTY, tol=1e-6, warm_start=True)
        # A soft label is one weighted example for each candidate.
        task, place = np.nonzero(self.cells.candidates < self.cells.answers.n_classes)
        examples = self.inputs[task], self.cells.candidates[task, place], posterior[task, place]
        return np.asarray(_fit_quietly(self._regression, *examples).predict_proba(self.inputs) + TINY)


def _fit_quietly(estimator: Any, *data: Any) -> Any:
    """An inner fit that stops early is still a step forward, and nothing that a user could act on."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return estimator.fit(*data)

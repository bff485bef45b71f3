"""The methods for answers that are one class out of several."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.aggregator import Aggregator, Inputs
from crowd_consensus.arrays import Floats
from crowd_consensus.classification.answers import ClassAnswers
from crowd_consensus.classification.cells import Cells, index_cells
from crowd_consensus.classification.em import Fit, vote_shares
from crowd_consensus.classification.features import TaskFeatures, read_features
from crowd_consensus.classification.published import fit_mixture, fit_published
from crowd_consensus.classification.report import report
from crowd_consensus.classification.robust import fit_robust
from crowd_consensus.result import Consensus

DISPUTED_BELOW = 0.65
"""The default threshold. Two votes against one are still a decision."""
MAX_TABLE_SIZE = 500_000_000
"""The most tasks, or annotators, times classes. The probabilities alone then take 2 GB."""


@dataclass(kw_only=True)
class Classifier(Aggregator[Any]):
    """An aggregator of classes. A label is any hashable value that can be sorted among its own type."""

    method: ClassVar[str]
    uses_features: ClassVar[bool] = True

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels that were given or are gold, sorted."""
        return self._classes

    @property
    def probabilities_(self) -> Floats:
        """(n_tasks, n_classes). `labels_` holds the likeliest class, unless all answers gave another."""
        return np.asarray(self.result_.probabilities)

    @abstractmethod
    def _fit(self, cells: Cells, features: TaskFeatures | None) -> Fit: ...

    def _aggregate(self, inputs: Inputs[Any]) -> Consensus[Any]:
        answers = ClassAnswers.index(inputs)
        _check_size(answers)
        cells = index_cells(answers)
        task_features = read_features(inputs.features if self.uses_features else None, answers.votes.tasks)
        fit = self._fit(cells, task_features)
        self._classes = answers.classes
        return report(
            cells,
            fit,
            task_features.describe(fit.components) if task_features and fit.components else [],
            method=self.method,
            novice_below=self.novice_below,
            disputed_below=DISPUTED_BELOW if self.disputed_below is None else self.disputed_below,
        )


@dataclass(kw_only=True)
class AEFN(Classifier):
    """Aggregating experts and filtering novices, in a form that holds up on real crowds and small teams.

    It learns each annotator's confusions, fades out novices, and lets the tasks' features vote. Where
    annotators turn out to be good at different components of the data, it rates them per component.

    >>> AEFN().fit([1, 1, 1, 2, 2], ["a", "b", "c", "a", "b"], ["cat", "cat", "dog", "dog", "dog"]).labels_
    ['cat', 'dog']
    """

    method = "aefn"

    def _fit(self, cells: Cells, features: TaskFeatures | None) -> Fit:
        return fit_robust(cells, features, self.novice_below)


@dataclass(kw_only=True)
class PaperAEFN(Classifier):
    """Algorithm 2 of Zhang and Obradovic (2012), which prunes for good at a score under `novice_below`."""

    method = "aefn-paper"

    def _fit(self, cells: Cells, features: TaskFeatures | None) -> Fit:
        return _fit_by_component(cells, features, filter_below=self.novice_below)


@dataclass(kw_only=True)
class GMMMAPML(Classifier):
    """Algorithm 1 of the same paper: a logistic prior and a confusion matrix per mixture component."""

    method = "gmm-mapml"

    def _fit(self, cells: Cells, features: TaskFeatures | None) -> Fit:
        return _fit_by_component(cells, features, filter_below=0)


@dataclass(kw_only=True)
class MAPML(Classifier):
    """A logistic prior and one confusion matrix per annotator."""

    method = "map-ml"

    def _fit(self, cells: Cells, features: TaskFeatures | None) -> Fit:
        return fit_published(cells, inputs=features.as_matrix() if features else None)


@dataclass(kw_only=True)
class DawidSkene(Classifier):
    """One confusion matrix per annotator, by maximum likelihood (Dawid and Skene, 1979)."""

    method = "dawid-skene"
    uses_features = False

    def _fit(self, cells: Cells, features: TaskFeatures | None) -> Fit:
        return fit_published(cells)


@dataclass(kw_only=True)
class MajorityVote(Classifier):
    """The class with the most votes, and the first in sorted order if there is a tie."""

    method = "majority"
    uses_features = False

    def _fit(self, cells: Cells, features: TaskFeatures | None) -> Fit:
        shares = vote_shares(cells)
        return Fit(shares, np.ones(len(cells.answers.given)), shares)


METHODS: dict[str, Callable[..., Classifier]] = {
    method.method: method for method in (AEFN, PaperAEFN, GMMMAPML, MAPML, DawidSkene, MajorityVote)
}


def _fit_by_component(cells: Cells, features: TaskFeatures | None, filter_below: float) -> Fit:
    if features is None:
        return fit_published(cells, filter_below=filter_below)
    matrix = features.as_matrix()
    return fit_published(cells, inputs=matrix, responsibility=fit_mixture(matrix), filter_below=filter_below)


def _check_size(answers: ClassAnswers) -> None:
    votes = answers.votes
    if max(votes.n_tasks, votes.n_annotators) * answers.n_classes > MAX_TABLE_SIZE:
        raise ValueError(
            f"{answers.n_classes:,} different labels are too many for {votes.n_tasks:,} tasks and "
            f"{votes.n_annotators:,} annotators. Split the tasks, or aggregate free text as text."
        )

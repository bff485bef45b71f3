"""The cells of the annotators' confusion matrices, and the two sparse products that EM needs."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy import sparse

from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.classification.answers import ClassAnswers
from crowd_consensus.groups import sum_by
from crowd_consensus.votes import factorize

# Beyond this, weighing every class for every task is mostly wasted on classes that nobody gave.
_MAX_CLASSES_WEIGHED_IN_FULL = 16


def index_cells(answers: ClassAnswers, group: Indices | None = None, n_groups: int = 1) -> "Cells":
    """Lay out a confusion matrix per annotator, or per annotator and `group` (n_tasks,) of tasks."""
    votes = answers.votes
    matrix = votes.annotator if group is None else votes.annotator * n_groups + group[votes.task]
    layout = _EveryClass if answers.n_classes <= _MAX_CLASSES_WEIGHED_IN_FULL else _GivenClasses
    return layout(answers, matrix, n_groups)


class Cells(ABC):
    """The (matrix, true class, given class) triples that can occur, as three arrays of shape (n_cells,).

    Each task has the same number of candidates for its true class. A posterior is (n_tasks, n_candidates).
    Annotator `j` has the matrices `j * n_groups` to `(j + 1) * n_groups - 1`.
    """

    matrix: Indices
    true: Indices
    given: Indices
    n_classes: int
    candidates: Indices
    """(n_tasks, n_candidates) classes."""
    tally: Floats
    """(n_tasks, n_candidates): the summed sample weight of the answers that gave each candidate."""

    def __init__(self, answers: ClassAnswers, matrix: Indices, n_groups: int) -> None:
        self.answers, self.matrix_of_answer, self.n_groups = answers, matrix, n_groups
        self.n_matrices = answers.votes.n_annotators * n_groups
        self._incidence, slot = self._lay_out()
        self.is_right: Mask = self.true == self.given
        self._row = self.matrix * self.n_classes + self.true
        self._column = self.matrix * self.n_classes + self.given
        self.tally = sum_by(slot, answers.weight, self.candidates.size).reshape(self.candidates.shape)

    @abstractmethod
    def _lay_out(self) -> tuple[sparse.csr_array, Indices]:
        """Set the attributes. Return the links from tasks to cells, and each answer's flat candidate."""

    @abstractmethod
    def restrict(self, probabilities: Floats) -> Floats:
        """The candidates' probabilities, from those of the classes: (n_classes,) or (n_tasks, n_classes)."""

    @abstractmethod
    def expand(self, posterior: Floats) -> Floats:
        """(n_tasks, n_classes) probabilities of the answers' classes."""

    @abstractmethod
    def sum_by_class(self, posterior: Floats) -> Floats:
        """(n_classes,): the expected number of tasks in each of the answers' classes."""

    def count(self, posterior: Floats) -> Floats:
        """(n_cells,): the expected number of answers in each cell."""
        return np.ravel(self._incidence.T @ posterior.reshape(self._incidence.shape[0], -1))

    def count_checked(self, posterior: Floats) -> Floats:
        """`count`, without the lone answers, which would only confirm themselves."""
        is_checked = self.answers.is_checked
        return self.count(posterior if is_checked.all() else posterior * is_checked[:, None])

    def sum_evidence(self, evidence: Floats) -> Floats:
        """(n_tasks, n_candidates): the sum over each task's answers of a value per cell."""
        total: Floats = self._incidence @ evidence.reshape(self._incidence.shape[1], -1)
        return total.reshape(self.candidates.shape)

    def sum_rows(self, values: Floats) -> Floats:
        """(n_matrices, n_classes): a value per cell, summed by true class."""
        return self._sum(self._row, values)

    def sum_columns(self, values: Floats) -> Floats:
        """(n_matrices, n_classes): a value per cell, summed by given class."""
        return self._sum(self._column, values)

    def sum_groups(self, table: Floats) -> Floats:
        """(n_annotators, n_classes): a table (n_matrices, n_classes), summed over each annotator's groups."""
        return np.asarray(table.reshape(-1, self.n_groups, self.n_classes).sum(axis=1))

    def at_row(self, table: Floats) -> Floats:
        """(n_cells,): the entries of a table (n_matrices, n_classes) at each cell's true class."""
        return np.take(table, self._row)

    def at_column(self, table: Floats) -> Floats:
        """(n_cells,): the entries of a table (n_matrices, n_classes) at each cell's given class."""
        return np.take(table, self._column)

    @cached_property
    def presence(self) -> sparse.csr_array:
        """(n_tasks, n_matrices): the sample weight of each answer."""
        answers, shape = self.answers, (self.answers.votes.n_tasks, self.n_matrices)
        return sparse.csr_array((answers.weight, self.matrix_of_answer, answers.votes.bounds), shape)

    @cached_property
    def is_named(self) -> Mask:
        """(n_cells,): whether the true class is one of the answers' classes, and not "any other"."""
        return np.less(self.true, self.answers.n_classes)

    def _sum(self, position: Indices, values: Floats) -> Floats:
        total = sum_by(position, values, self.n_matrices * self.n_classes)
        return total.reshape(self.n_matrices, self.n_classes)


class _EveryClass(Cells):
    """Every class is a candidate for every task."""

    def _lay_out(self) -> tuple[sparse.csr_array, Indices]:
        answers, votes = self.answers, self.answers.votes
        self.n_classes = n_classes = answers.n_classes
        self.candidates = np.broadcast_to(np.arange(n_classes), (votes.n_tasks, n_classes))
        columns, column = factorize(self.matrix_of_answer * n_classes + answers.given, "label")
        self.matrix, self.given = np.divmod(columns.repeat(n_classes), n_classes)
        self.true = np.tile(np.arange(n_classes), len(columns))
        incidence = sparse.csr_array((answers.weight, column, votes.bounds), (votes.n_tasks, len(columns)))
        return incidence, votes.task * n_classes + answers.given

    def restrict(self, probabilities: Floats) -> Floats:
        return probabilities

    def expand(self, posterior: Floats) -> Floats:
        return posterior

    def sum_by_class(self, posterior: Floats) -> Floats:
        return np.ones(len(posterior)) @ posterior


class _GivenClasses(Cells):
    """A task's candidates are the classes given on it and, last, one extra class that means "any other".

    Places that a task does not need hold the extra class too, and never get any probability.
    """

    def _lay_out(self) -> tuple[sparse.csr_array, Indices]:
        answers, votes = self.answers, self.answers.votes
        self.n_classes = n_classes = answers.n_classes + 1
        starts = np.arange(votes.n_tasks) * n_classes
        given_key = starts[votes.task] + answers.given
        keys = np.unique(np.concatenate([given_key, (starts + answers.gold)[answers.has_gold]]))
        task, named = np.divmod(keys, n_classes)
        place = np.arange(len(keys)) - np.searchsorted(keys, starts)[task]
        self.candidates = np.full((votes.n_tasks, place.max() + 2), answers.n_classes)
        self.candidates[task, place] = named
        self._is_named_candidate = self.candidates < answers.n_classes

        is_in_use = self._is_named_candidate.copy()
        is_in_use[:, -1] = True
        n_links = (is_in_use * np.diff(votes.bounds)[:, None]).ravel()
        bounds = np.append(0, n_links.cumsum())
        first_answer = votes.bounds[:-1].repeat(self.candidates.shape[1])
        answer = np.arange(bounds[-1]) + (first_answer - bounds[:-1]).repeat(n_links)
        column = (self.matrix_of_answer * n_classes + answers.given)[answer]
        cells, cell = factorize(column * n_classes + self.candidates.ravel().repeat(n_links), "label")
        self.matrix, self.given, self.true = np.unravel_index(cells, (self.n_matrices, n_classes, n_classes))
        incidence = sparse.csr_array((answers.weight[answer], cell, bounds), (len(n_links), len(cells)))
        return incidence, (task * self.candidates.shape[1] + place)[np.searchsorted(keys, given_key)]

    def restrict(self, probabilities: Floats) -> Floats:
        by_task = np.broadcast_to(probabilities, (len(self.candidates), self.answers.n_classes))
        named = np.take_along_axis(by_task, self.candidates % self.answers.n_classes, axis=1)
        restricted: Floats = named * self._is_named_candidate
        restricted[:, -1] = np.maximum(1 - restricted.sum(axis=1), 0)
        return restricted

    def expand(self, posterior: Floats) -> Floats:
        is_named, n_classes = self._is_named_candidate, self.answers.n_classes
        other = posterior[:, -1] / np.maximum(n_classes - is_named.sum(axis=1), 1)
        # This is the one table of tasks by classes, so it is worth halving.
        probabilities: Floats = other.astype(np.float32).repeat(n_classes).reshape(-1, n_classes)
        probabilities[is_named.nonzero()[0], self.candidates[is_named]] = posterior[is_named]
        return probabilities

    def sum_by_class(self, posterior: Floats) -> Floats:
        return sum_by(self.candidates.ravel(), posterior.ravel(), self.n_classes)[:-1]

"""Answers that are classes, as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.aggregator import Inputs
from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.votes import Votes, factorize

NO_GOLD = -1
TIE = 1e-6
"""Probabilities closer than this are equal."""
_ROUNDING = 1e-6


@dataclass(frozen=True)
class ClassAnswers:
    """The input of a fit. Per-answer arrays are in the order of `votes`."""

    votes: Votes
    classes: NDArray[Any]
    """(n_classes,) labels, sorted."""
    given: Indices
    """(n_answers,) positions in `classes`."""
    weight: Floats
    """(n_answers,) how much independent evidence each answer is, from 0 to 1."""
    gold: Indices
    """(n_tasks,) positions in `classes`, or `NO_GOLD`."""

    @classmethod
    def index(cls, inputs: Inputs[Any]) -> Self:
        votes, gold = Votes.index(inputs.task, inputs.annotator, inputs.label), inputs.gold
        classes, given = factorize(inputs.label, "label")
        gold_class = np.full(votes.n_tasks, NO_GOLD)
        if gold:
            known = {index: gold[task] for index, task in enumerate(votes.tasks.tolist()) if task in gold}
            n_given = len(classes)
            classes, codes = factorize([*classes.tolist(), *known.values()], "gold")
            given = codes[given]
            gold_class[list(known)] = codes[n_given:]
        return cls(votes, classes, given[votes.row], votes.weights(inputs.sample_weight), gold_class)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def has_gold(self) -> Mask:
        return np.greater(self.gold, NO_GOLD)

    @cached_property
    def task_weight(self) -> Floats:
        """(n_tasks,): how many independent answers each task has."""
        return self.votes.sum_by_task(self.weight)

    @cached_property
    def is_checked(self) -> Mask:
        """(n_tasks,): whether gold or a second independent answer lets the task say anything about skill."""
        return self.has_gold | (self.task_weight > 1 + _ROUNDING)

    @cached_property
    def is_unanimous(self) -> Mask:
        """(n_tasks,): whether all answers to the task are the same."""
        starts = self.votes.bounds[:-1]
        return np.logical_and.reduceat(self.given == self.given[starts][self.votes.task], starts)

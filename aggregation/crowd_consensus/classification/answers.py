"""Answers that are classes, as arrays."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.arrays import Column, Floats, Indices, Mask
from crowd_consensus.votes import Votes, factorize

NO_GOLD = -1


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
    def index(
        cls,
        task: Column,
        annotator: Column,
        label: Column,
        gold: Mapping[Hashable, Hashable],
        sample_weight: Column | None,
    ) -> Self:
        votes = Votes.index(task, annotator, label)
        classes, given = factorize(label, "label")
        gold_class = np.full(votes.n_tasks, NO_GOLD)
        if gold:
            known = {index: gold[task] for index, task in enumerate(votes.tasks.tolist()) if task in gold}
            n_given = len(classes)
            classes, codes = factorize([*classes.tolist(), *known.values()], "gold")
            given = codes[given]
            gold_class[list(known)] = codes[n_given:]
        return cls(votes, classes, given[votes.row], _check_weights(sample_weight, votes), gold_class)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def has_gold(self) -> Mask:
        return np.greater(self.gold, NO_GOLD)


def _check_weights(sample_weight: Column | None, votes: Votes) -> Floats:
    if sample_weight is None:
        return np.ones(len(votes.row))
    weight = np.asarray(sample_weight, float)
    if weight.shape != votes.row.shape or not ((weight >= 0) & (weight <= 1)).all():
        raise ValueError(f"sample_weight must hold {len(votes.row)} numbers from 0 to 1, one per answer.")
    return weight[votes.row]

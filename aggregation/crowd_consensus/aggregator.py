"""The interface that all methods share."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Generic, Self, TypeAlias

from numpy.typing import NDArray

from crowd_consensus.arrays import Column
from crowd_consensus.result import AnnotatorResult, Answer, Consensus

FeatureSet: TypeAlias = Mapping[Any, str] | Mapping[Any, Sequence[float]]
"""A text, or a vector of numbers, by task id. Tasks may be missing."""
Features: TypeAlias = FeatureSet | Sequence[FeatureSet] | Column


@dataclass(frozen=True)
class Inputs(Generic[Answer]):
    """The arguments of `Aggregator.fit`."""

    task: Column
    annotator: Column
    label: Column
    features: Features | None
    gold: Mapping[Hashable, Answer]
    sample_weight: Column | None


@dataclass(kw_only=True)
class Aggregator(ABC, Generic[Answer]):
    """A method of aggregation. As in scikit-learn, fitted attributes end in an underscore.

    scikit-learn's `clone` works on it. It does not inherit from `BaseEstimator`, whose import alone takes
    longer than most fits.
    """

    novice_below: float = 0.5
    """The skill under which an annotator may be flagged."""
    disputed_below: float | None = None
    """The confidence under which a task is disputed. By default, one that suits the kind of answer."""

    def fit(
        self,
        task: Column,
        annotator: Column,
        label: Column,
        features: Features | None = None,
        *,
        gold: Mapping[Any, Answer] | None = None,
        sample_weight: Column | None = None,
    ) -> Self:
        """Aggregate answers given as three sequences of equal length.

        `features` describes the tasks. `gold` holds answers known to be right, by task id; those of tasks
        that nobody answered are ignored. `sample_weight` (0..1) says how much independent evidence each
        answer is: give 1/n to each of n answers that merely accepted the same suggestion.
        """
        for name in ("novice_below", "disputed_below"):
            if not 0 <= (getattr(self, name) or 0) <= 1:
                raise ValueError(f"{name} is {getattr(self, name)}. Pass a number from 0 to 1.")
        known = {} if gold is None else dict(gold.items())
        self.result_ = self._aggregate(Inputs(task, annotator, label, features, known, sample_weight))
        return self

    @abstractmethod
    def _aggregate(self, inputs: Inputs[Answer]) -> Consensus[Answer]: ...

    @property
    def tasks_(self) -> NDArray[Any]:
        return self.result_.tasks

    @property
    def labels_(self) -> Sequence[Answer]:
        return self.result_.answers

    @property
    def annotators_(self) -> Sequence[AnnotatorResult]:
        return self.result_.annotators

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"Unknown parameters {sorted(unknown)}. Choose from {list(self.get_params())}.")
        vars(self).update(params)
        return self

"""What a kind of structured answer must provide: a similarity and, if it has parts, a fusion."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import ClassVar, Generic, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.result import Answer, Support

Geometry = TypeVar("Geometry")

ROUNDING = 1e-6
"""Similarities closer than this are equal: it covers arithmetic in single precision."""


class Region(NamedTuple, Generic[Geometry]):
    """A marked part of a task, such as a span or a box."""

    geometry: Geometry
    labels: tuple[str, ...] = ()
    """Sorted and without repeats."""
    item: int = 0
    """Which image or channel of the task it is on. Regions on different items never match."""


Regions: TypeAlias = tuple[Region[Geometry], ...]
"""An answer made of regions. The empty answer says "nothing here"."""


@dataclass(frozen=True)
class Panel(Generic[Answer]):
    """The answers to one task."""

    answers: Sequence[Answer]
    annotator: Indices
    """(n,) positions among all annotators."""
    similarities: Floats
    """(n, n)"""
    weight: Floats
    """(n,) vote weights from the annotators' skills, summing to 1."""
    evidence: Floats
    """(n,) how much independent evidence each answer is, 0..1."""
    text: str | None = None
    """The task's text, where it is known."""


@dataclass(frozen=True)
class Fused(Generic[Answer]):
    """An answer assembled from parts."""

    answer: Answer
    supports: Sequence[Support] = ()
    """One per region, if it has regions. Rows are positions in the panel."""


class Kind(ABC, Generic[Answer]):
    """A kind of answer that can be compared."""

    disputed_below: ClassVar[float] = 0.6
    """The default confidence under which a task is disputed, unless the project's usual confidence is low."""
    is_costly: ClassVar[bool] = False
    """Whether the work on one task is heavy enough to send to another process."""

    @abstractmethod
    def similarities(self, answers: Sequence[Answer]) -> Floats:
        """(n, n), symmetric, within 0..1, and 1 between equal answers."""

    def similarities_to(self, answer: Answer, others: Sequence[Answer]) -> Floats:
        """(n,). Override it where one row costs much less than the whole matrix."""
        row: Floats = self.similarities([answer, *others])[0, 1:]
        return row

    def similarities_by_task(self, tasks: Sequence[Sequence[Answer]]) -> list[Floats]:
        """`similarities` for many tasks. Override it, and the next, where a batch is quicker than a loop."""
        return [self.similarities(answers) for answers in tasks]

    def similarities_to_by_task(
        self, answers: Sequence[Answer], tasks: Sequence[Sequence[Answer]]
    ) -> list[Floats]:
        return [self.similarities_to(answer, others) for answer, others in zip(answers, tasks, strict=True)]

    def chance(self, samples: Sequence[Sequence[Answer]]) -> float:
        """The similarity of unrelated answers. Each sample holds two or more answers to different tasks."""
        pairs = [matrix[~np.eye(len(matrix), dtype=bool)] for matrix in self.similarities_by_task(samples)]
        return float(np.concatenate(pairs).mean())

    def adapted_to(self, answers: Sequence[Sequence[Answer]]) -> "Kind[Answer]":
        """This kind with any scale learned from all tasks' answers, such as how far apart clicks fall."""
        return self

    def supports(self, consensus: Answer, panel: Panel[Answer]) -> Sequence[Support] | None:
        """The evidence for each region of an answer that was selected whole; None if there are no regions."""
        return None

    def supports_by_task(
        self, consensus: Sequence[Answer], panels: Sequence[Panel[Answer]]
    ) -> Sequence[Sequence[Support] | None]:
        return [self.supports(answer, panel) for answer, panel in zip(consensus, panels, strict=True)]

    def faults(self, panels: Sequence[Panel[Answer]], consensus: Sequence[Answer]) -> dict[int, str]:
        """By annotator position, their main fault in words to act on, such as "misses 40% of regions"."""
        return {}


class FusibleKind(Kind[Answer]):
    """A kind whose answers can be split into parts, voted on and reassembled."""

    @abstractmethod
    def fuse(self, panels: Sequence[Panel[Answer]], n_annotators: int) -> list[Fused[Answer]]:
        """One answer per panel. All panels come at once, so that habits can be learned across tasks."""

    def suits_fusion(self, panels: Sequence[Panel[Answer]]) -> bool:
        """Whether fusing these answers is expected to beat selecting among them."""
        return True


@dataclass(frozen=True)
class Pairwise(Kind[Answer]):
    """The kind that a plain function `similarity(a, b)` defines. It is called once for each pair."""

    similarity: Callable[[Answer, Answer], float]
    regions: Kind[Answer] | None = None
    """The kind that tells who drew each region of an answer, which a function of whole answers cannot."""

    def adapted_to(self, answers: Sequence[Sequence[Answer]]) -> Self:
        return replace(self, regions=self.regions and self.regions.adapted_to(answers))

    def supports_by_task(
        self, consensus: Sequence[Answer], panels: Sequence[Panel[Answer]]
    ) -> Sequence[Sequence[Support] | None]:
        if self.regions is None:
            return super().supports_by_task(consensus, panels)
        return self.regions.supports_by_task(consensus, panels)

    def similarities(self, answers: Sequence[Answer]) -> Floats:
        matrix = np.eye(len(answers))
        for first, second in combinations(range(len(answers)), 2):
            matrix[first, second] = matrix[second, first] = self._checked(answers[first], answers[second])
        return matrix

    def similarities_to(self, answer: Answer, others: Sequence[Answer]) -> Floats:
        return np.array([self._checked(answer, other) for other in others])

    def chance(self, samples: Sequence[Sequence[Answer]]) -> float:
        try:
            return super().chance(samples)
        except ValueError:
            # The function cannot compare answers to different tasks, such as vectors of unequal length.
            return 0.0

    def _checked(self, first: Answer, second: Answer) -> float:
        try:
            value = float(self.similarity(first, second))
        except Exception as error:
            raise ValueError(
                f"The similarity function failed on {first!r:.80} and {second!r:.80} with {error!r}. "
                "It must take two answers and return a number."
            ) from error
        if not -ROUNDING <= value <= 1 + ROUNDING:
            raise ValueError(
                f"The similarity function returned {value} for {first!r:.80} and {second!r:.80}. "
                "Scale it to lie between 0 (unrelated) and 1 (equal)."
            )
        return value

"""What every aggregator returns."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, NamedTuple, TypeVar

from numpy.typing import NDArray

from crowd_consensus.arrays import Floats

Answer = TypeVar("Answer")


class TaskStatus(StrEnum):
    """How a task's consensus came about, worst first."""

    DISPUTED = "disputed"
    SINGLE = "single"
    RESOLVED = "resolved"
    UNANIMOUS = "unanimous"
    ADJUDICATED = "adjudicated"


class AnnotatorStatus(StrEnum):
    """What the evidence says of an annotator, worst first."""

    NOVICE = "novice"
    UNPROVEN = "unproven"
    OK = "ok"


@dataclass(frozen=True)
class AnnotatorResult:
    """One annotator's quality. Skill is 0 for guessing, 1 for perfect, below 0 if systematically wrong."""

    annotator: Hashable
    answers: int
    skill: float
    interval: tuple[float, float]
    status: AnnotatorStatus
    reason: str
    """A phrase that a project lead can act on, such as "misses 40% of regions". May be empty if `ok`."""
    confusion: Mapping[tuple[Any, Any], float] = field(default_factory=dict)
    """Expected number of answers for each (true class, given class) that occurs."""
    component_skills: Mapping[int, float] = field(default_factory=dict)
    """Skill by index into `Consensus.components`."""


@dataclass(frozen=True)
class Component:
    """A group of tasks with similar features."""

    size: int
    terms: tuple[str, ...]
    examples: tuple[Hashable, ...]


class Support(NamedTuple):
    """The evidence for one region of a consensus."""

    confidence: float
    drawn: tuple[tuple[int, int], ...]
    """The matching regions, closest first, as (row of the input, position in that row's answer)."""


class GoldAccuracy(NamedTuple):
    """Mean similarity to gold, with each gold answer hidden from the fit that it scores."""

    tasks: int
    consensus: float
    majority: float


@dataclass(frozen=True, kw_only=True)
class Consensus(Generic[Answer]):
    """The outcome of one aggregation."""

    tasks: NDArray[Any]
    """Task ids, sorted. The next four fields are aligned with them."""
    answers: Sequence[Answer]
    confidence: Floats
    """How likely the consensus is right; for structured answers, its expected similarity to the truth."""
    agreement: Floats
    """Mean similarity between different annotators' answers; 1 where there is one annotator."""
    status: Sequence[TaskStatus]

    weight: Floats
    """Per row of the input: its share of the task's vote, 0 if it was filtered out."""
    similarity: Floats
    """Per row of the input: its similarity to the consensus, exactly 1 if it is the consensus."""

    annotators: Sequence[AnnotatorResult]
    """Sorted by annotator id."""
    method: str
    """The name of the method that ran."""
    alpha: float
    """Krippendorff's alpha, or NaN where it is undefined."""
    warnings: tuple[str, ...] = ()

    classes: Sequence[Any] = ()
    probabilities: Floats | None = None
    """(n_tasks, n_classes), for answers that are classes."""
    components: Sequence[Component] = ()
    supports: Sequence[Sequence[Support]] | None = None
    """Per task and region of its consensus, for answers that are made of regions."""

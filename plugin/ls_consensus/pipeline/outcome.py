"""What a run of the pipeline gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from msgspec import Struct

from crowd_consensus import AnnotatorResult, Consensus, TaskStatus
from crowd_consensus.result import GoldAccuracy
from crowd_consensus.votes import Votes
from ls_consensus.formats.codecs.base import Codec
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import CONSENSUS_VERSION, AnnotatorId, Json, Prediction, Result, TaskId
from ls_consensus.pipeline.left_out import LeftOut

Question: TypeAlias = TaskId | tuple[TaskId, str]
"""What a control is asked about: a task, or one item or region of a task."""
ITEM_PREFIX = "item "
"""Starts the second part of a question that is about an item."""

_RANK = {status: rank for rank, status in enumerate(TaskStatus)}


def task_of(question: Question) -> TaskId:
    return question[0] if isinstance(question, tuple) else question


class TaskOutcome(Struct, gc=False):
    id: TaskId
    data: Json
    is_annotated: bool = False
    """Whether a person's annotation was used. Label Studio pre-fills a task that has none."""
    is_unreadable: bool = False
    annotators: int = 0
    status: TaskStatus | None = None
    """None if the task has no answer."""
    confidence: float = 1.0
    agreement: float = 1.0
    result: list[Result] = []
    flagged: tuple[AnnotatorId, ...] = ()
    """The flagged annotators who differ from the consensus."""
    votes: bytes = b"{}"
    """The JSON of its `KeptVotes`, which are empty unless the run was asked to keep them."""

    def include(self, status: TaskStatus, confidence: float, agreement: float) -> None:
        """A task takes the worst status and the lowest figures of its parts."""
        if self.status is None or _RANK[status] < _RANK[self.status]:
            self.status = status
        self.confidence = min(self.confidence, confidence)
        self.agreement = min(self.agreement, agreement)

    def prediction(self) -> Prediction:
        return Prediction(
            model_version=CONSENSUS_VERSION, score=round(self.confidence, 4), result=self.result
        )


@dataclass(frozen=True)
class ControlOutcome:
    codec: Codec[Any]
    questions: Sequence[Question]
    """With `annotator` and `answers`, the rows that were aggregated."""
    annotator: Sequence[AnnotatorId]
    answers: Sequence[Any]
    consensus: Consensus[Any]
    votes: Votes
    """The rows as indices, sorted by question."""
    annotators: list[AnnotatorResult]
    """Worst first, with reviewers' decisions applied."""
    gold_accuracy: GoldAccuracy | None

    @property
    def name(self) -> str:
        return self.codec.control.name


@dataclass(frozen=True)
class Outcome:
    project: Project
    tasks: list[TaskOutcome]
    """Every task, in the order read."""
    controls: list[ControlOutcome]
    flagged: list[AnnotatorId]
    """Worst first."""
    left_out: LeftOut
    notes: list[str]

    def name_of(self, annotator: Any) -> str:
        user = self.project.users.get(annotator)
        return user.name if user else str(annotator)

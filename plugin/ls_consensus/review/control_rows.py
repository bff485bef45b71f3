"""One control's answers, sorted by question, for everything in a snapshot to be worked out from."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.groups import numbered
from ls_consensus.formats.tasks import TaskId
from ls_consensus.pipeline.outcome import ControlOutcome, Question, task_of
from ls_consensus.pipeline.run import DIFFERS_BELOW
from ls_consensus.review.records import QuestionRecord

_DECIMALS = 4


class ControlRows:
    """Arrays are (n_answers,) in the order of `votes`, unless they say otherwise."""

    def __init__(self, control: ControlOutcome, task_numbers: Mapping[TaskId, int]) -> None:
        self.control = control
        self.consensus = control.consensus
        self.votes = control.votes
        self.questions: list[Question] = self.votes.tasks.tolist()
        self.task_number: Indices = np.array([task_numbers[task_of(each)] for each in self.questions])
        """(n_questions,) positions among all tasks."""
        self.answers: list[Any] = [control.answers[row] for row in self.votes.row.tolist()]
        self.weight: Floats = self.consensus.weight[self.votes.row]
        self.similarity: Floats = self.consensus.similarity[self.votes.row]
        self.differs: Mask = self.similarity < DIFFERS_BELOW

    @cached_property
    def is_compared(self) -> Mask:
        """Whether somebody else answered the same question."""
        return self.votes.overlap[self.votes.task] > 1

    @cached_property
    def has_classes(self) -> bool:
        """Whether each answer is one of a list of classes."""
        classes = set(self.consensus.classes)
        return bool(classes) and classes.issuperset(self.consensus.answers)

    @cached_property
    def coded(self) -> tuple[Sequence[Any], Indices]:
        """The distinct answers, and each answer's position among them. Not for structured answers."""
        return numbered(self.answers)

    @cached_property
    def lead(self) -> Floats:
        """(n_questions,) how many more votes the consensus has than any other class."""
        (classes, given), is_consensus = self.coded, self.similarity == 1
        cells, counts = np.unique((self.votes.task * len(classes) + given)[~is_consensus], return_counts=True)
        strongest_rival = np.zeros(self.votes.n_tasks)
        np.maximum.at(strongest_rival, cells // len(classes), counts.astype(float))
        return self.votes.sum_by_task(is_consensus) - strongest_rival

    def questions_by_task(self, n_tasks: int) -> Iterator[list[QuestionRecord]]:
        """One task at a time, so that the records of a large project are never all in memory."""
        in_task_order = iter(np.argsort(self.task_number, kind="stable").tolist())
        annotators = self.votes.annotators[self.votes.annotator]
        bounds, weights = self.votes.bounds.tolist(), self.weight.round(_DECIMALS)
        consensus, describe = self.consensus, self.control.codec.describe

        def record(index: int) -> QuestionRecord:
            question, own = self.questions[index], slice(bounds[index], bounds[index + 1])
            return QuestionRecord(
                self.control.name,
                question[1] if isinstance(question, tuple) else "",
                describe(consensus.answers[index]),
                consensus.status[index],
                float(consensus.confidence[index]),
                annotators[own].tolist(),
                list(map(describe, self.answers[own])),
                weights[own].tolist(),
                self.similarity[own].tolist(),
            )

        for count in np.bincount(self.task_number, minlength=n_tasks).tolist():
            yield list(map(record, islice(in_task_order, count)))

    def name_class(self, label: Any) -> str:
        return self.control.codec.describe(label) if self.has_classes else str(label)

    def by_annotator(self, among: Mask, order: Floats | Indices) -> dict[Any, Indices]:
        """Each annotator's positions among those marked, in ascending `order`."""
        positions = np.flatnonzero(among)
        annotator = self.votes.annotator[positions]
        ends = np.bincount(annotator, minlength=self.votes.n_annotators).cumsum()
        ordered = positions[np.lexsort((order[positions], annotator))]
        return dict(zip(self.votes.annotators.tolist(), np.split(ordered, ends[:-1]), strict=True))

    def tasks_of(self, questions: Indices) -> list[int]:
        """The numbers of these questions' tasks, each once."""
        return list(dict.fromkeys(self.task_number[questions].tolist()))

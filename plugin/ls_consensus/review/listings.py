"""Works out the order of every list that the pages show."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from crowd_consensus import TaskStatus
from crowd_consensus.next_answer import plan_next_answers
from ls_consensus.pipeline import Outcome
from ls_consensus.pipeline.outcome import TaskOutcome
from ls_consensus.pipeline.votes import MODEL_PREFIX
from ls_consensus.review.control_rows import ControlRows
from ls_consensus.review.records import AnnotatorRecord, Listing, NextAnswer
from ls_consensus.review.timing import Timing

# Under this, one more answer is not expected to mend even one task in a thousand.
_LEAST_GAIN = 0.001


def listings(
    outcome: Outcome,
    controls: Sequence[ControlRows],
    annotators: Sequence[AnnotatorRecord],
    wanted: Mapping[int, NextAnswer],
) -> Iterator[tuple[str, list[int]]]:
    """Each listing's name, and the numbers of its tasks or annotators."""
    yield from _to_review(outcome.tasks)
    yield Listing.NEXT_ANSWER.of(), sorted(wanted, key=lambda number: -wanted[number].gain)
    numbers: dict[Any, int] = {record.id: number for number, record in enumerate(annotators)}
    yield Listing.FLAGGED.of(), [numbers[annotator] for annotator in outcome.flagged]
    for rows in controls:
        name, confidence = rows.control.name, rows.consensus.confidence
        yield Listing.ANNOTATORS.of(name), [numbers[found.annotator] for found in rows.control.annotators]
        clarity = confidence[rows.votes.task] * (1 - rows.similarity)
        for annotator, positions in rows.by_annotator(rows.differs, -clarity).items():
            yield Listing.DIFFERS.of(name, annotator), rows.tasks_of(rows.votes.task[positions])
        if rows.has_classes:
            overturned = np.flatnonzero(rows.lead < 0)
            least_sure_first = overturned[np.argsort(confidence[overturned], kind="stable")]
            yield Listing.OVERTURNED.of(name), rows.tasks_of(least_sure_first)


def next_answers(controls: Sequence[ControlRows], timing: Timing) -> dict[int, NextAnswer]:
    """By task number. A task takes the gain and the suggestion of the question that gains most."""
    best: dict[int, NextAnswer] = {}
    for rows in controls:
        control = rows.control
        people = [found for found in control.annotators if not str(found.annotator).startswith(MODEL_PREFIX)]
        plan = plan_next_answers(control.consensus, control.questions, control.annotator, among=people)
        suggested: list[Any] = plan.annotator
        for number, gain, annotator in zip(
            rows.task_number.tolist(), plan.gain.tolist(), suggested, strict=True
        ):
            if gain > (best[number].gain if number in best else _LEAST_GAIN):
                # Somebody who left this question unanswered has still seen the task.
                is_new = annotator is not None and not timing.has_seen(annotator, number)
                best[number] = NextAnswer(gain, annotator if is_new else None)
    return best


def _to_review(tasks: Sequence[TaskOutcome]) -> Iterator[tuple[str, list[int]]]:
    """Disputes first, then the likeliest to be wrong. Among equals, settling more answers teaches more."""
    statuses = np.array([task.status or "" for task in tasks], str)
    annotators = np.array([task.annotators for task in tasks])
    confidence = np.array([task.confidence for task in tasks])
    order = np.lexsort((-annotators, confidence, statuses != TaskStatus.DISPUTED))
    yield Listing.TO_REVIEW.of(), order[~np.isin(statuses[order], ("", TaskStatus.ADJUDICATED))].tolist()
    for status in TaskStatus:
        yield Listing.TO_REVIEW.of(status), order[statuses[order] == status].tolist()

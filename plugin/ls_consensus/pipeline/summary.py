"""The short account that ends a run."""

from collections import Counter
from math import isnan
from typing import Self

from msgspec import Struct

from crowd_consensus import AnnotatorStatus, TaskStatus
from crowd_consensus.result import GoldAccuracy
from ls_consensus.pipeline.outcome import ControlOutcome, Outcome
from ls_consensus.printing import counted, printable

_FLAGS_SHOWN = 10
_NO_OVERLAP = (
    "No task has two annotators, so there is nothing to compare. Raise the project's overlap with "
    "`ls-consensus connect PROJECT_ID --overlap 3`, or, if each annotator has a project or a file of their "
    "own, give them together."
)


class ControlSummary(Struct):
    name: str
    method: str
    answers: int
    annotators: int
    agreement: float | None
    """The mean over tasks with two or more annotators."""
    alpha: float | None
    gold: GoldAccuracy | None

    @classmethod
    def of(cls, control: ControlOutcome) -> Self:
        consensus = control.consensus
        compared = consensus.agreement[control.votes.overlap > 1]
        return cls(
            name=control.name,
            method=consensus.method,
            answers=len(control.answers),
            annotators=len(control.annotators),
            agreement=float(compared.mean()) if len(compared) else None,
            alpha=None if isnan(consensus.alpha) else float(consensus.alpha),
            gold=control.gold_accuracy,
        )

    def line(self) -> str:
        parts = [
            f"{self.method} on {counted(self.answers, 'answer')} from {counted(self.annotators, 'annotator')}"
        ]
        if self.agreement is not None:
            parts.append(f"agreement {self.agreement:.0%}")
        if self.alpha is not None:
            parts.append(f"alpha {self.alpha:z.2f}")
        if gold := self.gold:
            parts.append(
                f"{gold.consensus:.1%} on {counted(gold.tasks, 'gold task')} (plain vote {gold.majority:.1%})"
            )
        return f'"{self.name}": {", ".join(parts)}'


class Summary(Struct):
    title: str
    tasks: int
    statuses: dict[TaskStatus, int]
    controls: list[ControlSummary]
    flagged: list[str]
    """One line per flagged annotator, worst first."""
    left_out: list[str]
    notes: list[str]
    written: list[str] = []
    failed: list[str] = []
    """What should have been written and was not. A run with any of these has failed."""

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        statuses = Counter(task.status for task in outcome.tasks)
        lacks_overlap = outcome.controls and all(task.annotators < 2 for task in outcome.tasks)
        return cls(
            title=outcome.project.title,
            tasks=len(outcome.tasks),
            statuses={status: statuses[status] for status in reversed(TaskStatus) if statuses[status]},
            controls=[ControlSummary.of(control) for control in outcome.controls],
            flagged=_flag_lines(outcome),
            left_out=outcome.left_out.lines(),
            notes=[_NO_OVERLAP, *outcome.notes] if lacks_overlap else outcome.notes,
        )

    def text(self) -> str:
        counts = [f"{count:,} {status}" for status, count in self.statuses.items()]
        if unanswered := self.tasks - sum(self.statuses.values()):
            counts.append(f"{unanswered:,} without an answer")
        hidden = len(self.flagged) - _FLAGS_SHOWN
        sections = {
            "Tasks": [f"{self.tasks:,}: {', '.join(counts)}" if counts else "none"],
            "Controls": [control.line() for control in self.controls],
            "Flagged": self.flagged[:_FLAGS_SHOWN] + [f"and {hidden:,} more"] * (hidden > 0) or ["nobody"],
            "Written": self.written,
            "Failed": self.failed,
            "Left out": self.left_out,
            "Notes": self.notes,
        }
        lines = [self.title]
        for heading, entries in sections.items():
            lines += [f"  {'' if index else heading:<9} {entry}" for index, entry in enumerate(entries)]
        return "\n".join(map(printable, lines))


def _flag_lines(outcome: Outcome) -> list[str]:
    faults: dict[object, list[str]] = {annotator: [] for annotator in outcome.flagged}
    for control in outcome.controls:
        for found in control.annotators:
            if found.status is AnnotatorStatus.NOVICE:
                faults[found.annotator].append(
                    f'skill {found.skill:.2f} on "{control.name}" over {found.answers:,} answers, '
                    f"{found.reason}"
                )
    return [
        f"{_named(outcome.name_of(annotator))}: {'; '.join(lines) or 'confirmed by a reviewer'}"
        for annotator, lines in faults.items()
    ]


def _named(name: str) -> str:
    """After "Flagged", a bare id would read as a count."""
    return f"annotator {name}" if name.isdecimal() else name

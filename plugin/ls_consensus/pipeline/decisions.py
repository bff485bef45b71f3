"""What reviewers have decided about annotators and tasks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from crowd_consensus import AnnotatorResult, AnnotatorStatus
from ls_consensus.formats.config import LabelingConfig
from ls_consensus.formats.tasks import AnnotatorId, Result, TaskId

# A dismissed flag may return once the annotator has given this many times as many answers.
_FRESH_EVIDENCE = 1.5


class Ruling(StrEnum):
    CONFIRMED = "confirmed"
    DISMISSED = "dismissed"
    EXCLUDED = "excluded"
    TRUSTED = "trusted"


@dataclass(frozen=True)
class AnnotatorDecision:
    ruling: Ruling
    answers: Mapping[str, int] = field(default_factory=dict)
    """By control, how many answers the annotator had given at the time."""


@dataclass(frozen=True)
class TaskDecision:
    result: list[Result]
    accepted: bool
    """True if it is our own consensus, which cannot then serve to measure our accuracy."""

    def fits(self, config: LabelingConfig) -> bool:
        """False once one of its labels has left the config."""
        closed = {control.name: control.labels for control in config.controls if control.lists_all_labels}
        return all(
            each.picked() <= set(closed[each.from_name]) for each in self.result if each.from_name in closed
        )


@dataclass(frozen=True)
class Decisions:
    annotators: Mapping[AnnotatorId, AnnotatorDecision] = field(default_factory=dict)
    tasks: Mapping[TaskId, TaskDecision] = field(default_factory=dict)

    def ruled(self, ruling: Ruling) -> set[AnnotatorId]:
        return {annotator for annotator, decision in self.annotators.items() if decision.ruling is ruling}

    def overrule(self, control: str, found: AnnotatorResult) -> AnnotatorResult:
        """Lift a flag that was dismissed on much the same evidence."""
        decision = self.annotators.get(found.annotator) if isinstance(found.annotator, int | str) else None
        if (
            found.status is AnnotatorStatus.NOVICE
            and decision is not None
            and decision.ruling is Ruling.DISMISSED
            and found.answers < _FRESH_EVIDENCE * decision.answers.get(control, 0)
        ):
            return replace(found, status=AnnotatorStatus.OK, reason=f"flag dismissed ({found.reason})")
        return found

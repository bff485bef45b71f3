"""Figures in plain words, for someone who is not a statistician."""

import time
from typing import NamedTuple

from crowd_consensus import AnnotatorStatus, TaskStatus
from ls_consensus.pipeline.decisions import Ruling
from ls_consensus.pipeline.votes import ANONYMOUS_PREFIX, MODEL_PREFIX
from ls_consensus.printing import counted
from ls_consensus.review.records import Overview


class Choice(NamedTuple):
    action: str
    state: str
    effect: str


TASK_STATUSES = {
    TaskStatus.UNANIMOUS: "Everybody gave the same answer",
    TaskStatus.RESOLVED: "Answers differ, but one is clear",
    TaskStatus.ADJUDICATED: "Settled by a reviewer or by gold",
    TaskStatus.SINGLE: "Only one annotator answered",
    TaskStatus.DISPUTED: "Too uncertain to rely on",
}
RULINGS = {
    Ruling.CONFIRMED: Choice(
        "Confirm the flag", "Flag confirmed", "They stay flagged until you undo it. Their votes still count."
    ),
    Ruling.DISMISSED: Choice(
        "Dismiss the flag", "Flag dismissed", "It comes back only if much new work shows the same."
    ),
    Ruling.EXCLUDED: Choice(
        "Exclude their votes", "Excluded", "Nothing that they label counts. It all stays in Label Studio."
    ),
    Ruling.TRUSTED: Choice(
        "Trust as a reviewer",
        "Trusted reviewer",
        "Whatever they label is taken as right, over everyone else.",
    ),
}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


class Reading(NamedTuple):
    tone: str
    """`good`, `fair` or `poor`."""
    text: str


# By the least alpha. The first two are Krippendorff's own bounds for firm and for tentative conclusions.
_AGREEMENT = (
    (0.8, Reading("good", "Annotators agree strongly. Even a single answer is usually right.")),
    (0.67, Reading("good", "Annotators agree well, and merging their answers removes most slips.")),
    (0.4, Reading("fair", "Annotators agree only in part, so rely on the consensus and not on one answer.")),
    (0.2, Reading("fair", "Annotators often disagree. Look for weak annotators or unclear guidelines.")),
    (float("-inf"), Reading("poor", "Annotators agree little more than by chance. Check the guidelines.")),
)
# By the least share of tasks that stand firm, and the least mean confidence.
_VERDICTS = (
    (0.95, 0.8, Reading("good", "The labels are in good shape")),
    (0.75, 0.6, Reading("fair", "Most labels are usable, and some need a look")),
    (0.0, 0.0, Reading("poor", "Many labels are still uncertain")),
)


def read_agreement(agreement: float | None, alpha: float | None) -> Reading:
    if agreement is None:
        return Reading("fair", "No task has two answers yet, so there is nothing to compare.")
    if alpha is None:
        return Reading("fair", "Every answer is the same, so agreement cannot be told from chance.")
    return next(reading for least, reading in _AGREEMENT if round(alpha, 2) >= least)


def read_project(overview: Overview) -> Reading:
    if all(control.summary.agreement is None for control in overview.controls.values()):
        return Reading("fair", "There is nothing to compare yet")
    firm, confidence = firm_tasks(overview) / overview.answered, overview.mean_confidence or 0
    return next(reading for share, least, reading in _VERDICTS if firm >= share and confidence >= least)


def read_annotator(status: AnnotatorStatus, control: str) -> Reading:
    return {
        AnnotatorStatus.NOVICE: Reading("poor", f"Flagged as a novice on “{control}”"),
        AnnotatorStatus.UNPROVEN: Reading("fair", f"Not proven yet on “{control}”"),
        AnnotatorStatus.OK: Reading("good", f"No cause for concern on “{control}”"),
    }[status]


def firm_tasks(overview: Overview) -> int:
    doubtful = (TaskStatus.DISPUTED, TaskStatus.SINGLE)
    return sum(count for status, count in overview.statuses.items() if status not in doubtful)


def person(name: object) -> str:
    """A name to show, also where there is only an id."""
    text = str(name)
    if text.startswith(ANONYMOUS_PREFIX):
        return "Unnamed annotator"
    if text.startswith(MODEL_PREFIX):
        return f"Model {text.removeprefix(MODEL_PREFIX)}"
    return f"Annotator {text}" if text.isdecimal() else text


def percent(share: float, decimals: int = 0) -> str:
    """Never rounded to none or to all unless it is."""
    least = 10.0 ** -(decimals + 2)
    if 0 < share < least:
        return f"<{least:.{decimals}%}"
    return f"{min(share, 1 - least) if share < 1 else share:.{decimals}%}"


def signed(value: float) -> str:
    return f"{value:z.2f}".replace("-", "\N{MINUS SIGN}")


def sentence(phrase: str) -> str:
    return phrase[:1].upper() + phrase[1:]


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{int(seconds < 10)}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def upcoming(moment: float) -> str:
    return relative(moment) if moment > time.time() else "is due"


def relative(moment: float) -> str:
    gap = moment - time.time()
    for unit, seconds in _UNITS:
        if abs(gap) >= seconds:
            amount = counted(round(abs(gap) / seconds), unit)
            return f"in {amount}" if gap > 0 else f"{amount} ago"
    return "in a moment" if gap > 0 else "just now"

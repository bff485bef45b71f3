"""The distinct spans that annotators drew, who drew them, and which of them overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.groups import distinct, expand, sum_by
from crowd_consensus.structured.kind import Panel, Regions
from crowd_consensus.structured.marks import Marks
from crowd_consensus.structured.spans.span import Span, shared_part


class Draws(NamedTuple):
    """One row for each candidate in each answer. Regions of an answer that share both ends are one draw."""

    candidate: Indices
    answer: Indices
    annotator: Indices
    weight: Floats
    evidence: Floats


class Overlaps(NamedTuple):
    """Pairs of overlapping candidates, the one that starts first or else is shorter first."""

    first: Indices
    second: Indices
    part: Floats
    """Intersection over union."""
    together: Floats
    """The weight of the answers that hold both."""


@dataclass(frozen=True)
class Candidates:
    """Spans without their labels, sorted by task, item and position."""

    task: Indices
    item: Indices
    bounds: Indices
    """(n, 2)"""
    draws: Draws
    marks: Marks[Span]
    mark_draw: Indices
    """(n_marks,) positions in `draws`."""

    @classmethod
    def of(cls, panels: Sequence[Panel[Regions[Span]]]) -> Self:
        marks = Marks.of([panel.answers for panel in panels])
        bounds = np.fromiter(chain.from_iterable(marks.geometries), np.intp).reshape(-1, 2)
        sample, candidate = distinct(marks.task, marks.item, *bounds.T)
        drawn, mark_draw = distinct(candidate, marks.answer)
        answer = marks.answer[drawn]
        annotator = np.concatenate([panel.annotator for panel in panels])
        weight = np.concatenate([panel.weight for panel in panels])
        evidence = np.concatenate([panel.evidence for panel in panels])
        draws = Draws(candidate[drawn], answer, annotator[answer], weight[answer], evidence[answer])
        return cls(marks.task[sample], marks.item[sample], bounds[sample], draws, marks, mark_draw)

    def __len__(self) -> int:
        return len(self.task)

    def total(self, values: Floats) -> Floats:
        """(n,) the sum of (n_draws,) values over each candidate's draws."""
        return sum_by(self.draws.candidate, values, len(self))

    @cached_property
    def length(self) -> Indices:
        return np.diff(self.bounds).ravel().clip(1)

    @cached_property
    def vote(self) -> Floats:
        """(n,) the weight of the answers that hold exactly this span."""
        return self.total(self.draws.weight)

    @cached_property
    def near_vote(self) -> Floats:
        """(n,) the weight of the answers that hold an overlapping span instead, times the overlap."""
        first, second, part, together = self.overlaps
        to_first = np.bincount(first, part * (self.vote[second] - together), len(self))
        to_second = np.bincount(second, part * (self.vote[first] - together), len(self))
        return np.clip(to_first + to_second, 0, np.maximum(1 - self.vote, 0))

    @cached_property
    def n_answers(self) -> Indices:
        """(n,) on its task."""
        return np.diff(self.marks.answer_starts)[self.task]

    @cached_property
    def n_drawn(self) -> Indices:
        return np.bincount(self.draws.candidate)

    @cached_property
    def has_majority(self) -> Mask:
        """(n,) both by weight and by heads."""
        return (self.vote > 0.5) & (2 * self.n_drawn > self.n_answers)

    @cached_property
    def overlaps(self) -> Overlaps:
        first, second = _overlapping(distinct(self.task, self.item)[1], self.bounds)
        by_answer = np.argsort(self.draws.answer, kind="stable")
        drawn = self.draws.candidate[by_answer]
        sheet = distinct(self.draws.answer[by_answer], self.item[drawn])[1]
        ours, theirs = _overlapping(sheet, self.bounds[drawn])
        pair = np.searchsorted(first * len(self) + second, drawn[ours] * len(self) + drawn[theirs])
        together = sum_by(pair, self.draws.weight[by_answer[ours]], len(first))
        return Overlaps(first, second, shared_part(self.bounds[first], self.bounds[second]), together)


def _overlapping(sheet: Indices, bounds: Indices) -> tuple[Indices, Indices]:
    """The pairs that overlap within a sheet, among (n, 2) spans sorted by sheet and start."""
    # Complex numbers sort by their real part first, which keeps the search within a sheet.
    reach = np.searchsorted(sheet + 1j * bounds[:, 0], sheet + 1j * bounds[:, 1])
    first, step = expand(np.maximum(reach - np.arange(len(sheet)) - 1, 0))
    return first, first + step + 1

"""What all kinds made of regions share: similarity, support and faults, from the overlap of two regions."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import chain, islice
from typing import ClassVar, cast

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.groups import expand
from crowd_consensus.result import Support
from crowd_consensus.structured.faults import name_main_faults
from crowd_consensus.structured.kind import Geometry, Kind, Panel, Regions
from crowd_consensus.structured.marks import Links, Marks, Scene, Shapes, match_answers, touching_pairs


class RegionKind(Kind[Regions[Geometry]]):
    """A kind whose answers are sets of regions. A subclass says how much two geometries overlap.

    Two answers are paired region by region, one to one and closest first. Their similarity is twice the
    summed overlap of pairs with the same labels, divided by the number of regions in both.
    """

    same_region_above: ClassVar[float] = 0.2
    """The overlap above which two people are taken to mean the same region."""
    loose_fault: ClassVar[str] = "loose boundaries"
    """What to call regions that are found but placed badly."""

    def as_shapes(self, geometries: Sequence[Geometry]) -> Shapes:
        """The geometries as one array, for `bounds` and `overlaps`; by default (n, n_fields) numbers."""
        # Several times quicker than `np.array`, which inspects every tuple.
        fields = chain.from_iterable(cast(Sequence[Sequence[float]], geometries))
        return np.fromiter(fields, float).reshape(len(geometries), -1)

    @abstractmethod
    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        """Low and high corners, each (n, n_axes). Shapes whose bounds are apart have no overlap."""

    @abstractmethod
    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        """(n,) the overlap of each shape with its counterpart: symmetric, 0..1, and 1 if they are equal."""

    def comparable(self, answer: Regions[Geometry]) -> Regions[Geometry]:
        """The answer as it is compared. A kind that regroups its regions must give its own supports."""
        return answer

    def scene(self, tasks: Sequence[Sequence[Regions[Geometry]]]) -> Scene[Geometry]:
        """All marks, and all overlaps between different answers to one task."""
        marks = self._marks(tasks)
        return self._link(marks, side=marks.answer)

    def similarities(self, answers: Sequence[Regions[Geometry]]) -> Floats:
        return self.similarities_by_task([answers])[0]

    def similarities_by_task(self, tasks: Sequence[Sequence[Regions[Geometry]]]) -> list[Floats]:
        marks, _, links = self.scene(tasks)
        return _dice_matrices(marks, links)

    def similarities_to(self, answer: Regions[Geometry], others: Sequence[Regions[Geometry]]) -> Floats:
        return self.similarities_to_by_task([answer], [others])[0]

    def similarities_to_by_task(
        self, answers: Sequence[Regions[Geometry]], tasks: Sequence[Sequence[Regions[Geometry]]]
    ) -> list[Floats]:
        return [matrix[0, 1:] for matrix in _dice_matrices(*self._links_from(answers, tasks))]

    def supports(self, consensus: Regions[Geometry], panel: Panel[Regions[Geometry]]) -> Sequence[Support]:
        return self.supports_by_task([consensus], [panel])[0]

    def supports_by_task(
        self, consensus: Sequence[Regions[Geometry]], panels: Sequence[Panel[Regions[Geometry]]]
    ) -> Sequence[Sequence[Support]]:
        if not panels:
            return []
        marks, links = self._matched_to(consensus, panels)
        weight = np.concatenate([part for panel in panels for part in ([0.0], panel.weight)])
        votes = links.overlap * marks.label_agreement(links.first, links.second)
        is_consensus = marks.row == 0
        region = (np.cumsum(is_consensus) - 1)[links.first]
        confidence = np.bincount(region, weight[marks.answer[links.second]] * votes, is_consensus.sum())
        drawn = (marks.row[links.second] - 1, marks.position[links.second])
        found = iter(list_supports(confidence.astype(float), region, links.overlap, *drawn))
        return [list(islice(found, len(answer))) for answer in consensus]

    def faults(
        self, panels: Sequence[Panel[Regions[Geometry]]], consensus: Sequence[Regions[Geometry]]
    ) -> dict[int, str]:
        if not panels:
            return {}
        marks, links = self._matched_to(consensus, panels)
        # The consensus stands first among each task's answers; it is counted in a spare last column.
        spare = max(int(panel.annotator.max()) for panel in panels) + 1
        annotator = np.concatenate([part for panel in panels for part in ([spare], panel.annotator)])
        on_offer = np.repeat(marks.answer_sizes[marks.answer_starts[:-1]], np.diff(marks.answer_starts))
        expected = np.bincount(annotator, on_offer)[:spare]
        drawn = np.bincount(annotator, marks.answer_sizes)[:spare]
        finder = annotator[marks.answer[links.second]]
        found = np.bincount(finder, minlength=spare)
        mislabelled = np.bincount(finder, 1 - marks.label_agreement(links.first, links.second), spare)
        misplaced = np.bincount(finder, 1 - links.overlap, spare)
        usual_misplacement = misplaced.sum() / max(found.sum(), 1)
        shares = np.stack([expected - found, drawn - found, mislabelled, misplaced]) / np.maximum(
            [expected, drawn, found, found], 1
        )
        # Everybody's outlines are a little off, so only the excess is a fault.
        excess = shares - np.array([0, 0, 0, usual_misplacement])[:, None]
        phrases = (
            "misses {:.0%} of regions",
            "{:.0%} of their regions are not in the consensus",
            "gives {:.0%} of regions another label",
            self.loose_fault,
        )
        return name_main_faults(phrases, shares, severity=excess)

    def _marks(self, tasks: Sequence[Sequence[Regions[Geometry]]]) -> Marks[Geometry]:
        return Marks.of([list(map(self.comparable, answers)) for answers in tasks])

    def _link(self, marks: Marks[Geometry], side: Indices) -> Scene[Geometry]:
        if not len(marks):
            return Scene(marks, np.zeros(0), Links(marks.answer, marks.answer, np.zeros(0)))
        shapes = self.as_shapes(marks.geometries)
        first, second = touching_pairs(marks, *self.bounds(shapes), side)
        links = Links(first, second, self.overlaps(shapes.take(first, axis=0), shapes.take(second, axis=0)))
        return Scene(marks, shapes, links.take(np.flatnonzero(links.overlap > 0)))

    def _links_from(
        self, answers: Sequence[Regions[Geometry]], tasks: Sequence[Sequence[Regions[Geometry]]]
    ) -> tuple[Marks[Geometry], Links]:
        """Links from one answer for each task, which is put in its first row, to the task's own marks."""
        marks = self._marks([[answer, *others] for answer, others in zip(answers, tasks, strict=True)])
        first, second, overlap = self._link(marks, side=np.minimum(marks.row, 1)).links
        return marks, Links(np.minimum(first, second), np.maximum(first, second), overlap)

    def _matched_to(
        self, consensus: Sequence[Regions[Geometry]], panels: Sequence[Panel[Regions[Geometry]]]
    ) -> tuple[Marks[Geometry], Links]:
        """Links from each region of the consensus to at most one mark of each answer."""
        marks, links = self._links_from(consensus, [panel.answers for panel in panels])
        links = links.take(links.overlap > self.same_region_above)
        # A mark with another label still counts as this region, but one with the same label comes first.
        gain = links.overlap * (1 + marks.label_agreement(links.first, links.second))
        return marks, links.take(match_answers(marks, links, gain))


def list_supports(
    confidence: Floats, region: Indices, closeness: Floats, row: Indices, position: Indices
) -> list[Support]:
    """A support for each of the (n_regions,) confidences. The other arrays describe the marks behind them."""
    order = np.lexsort((-closeness, region))
    drawn = zip(row[order].tolist(), position[order].tolist(), strict=True)
    counts = np.bincount(region, minlength=len(confidence)).tolist()
    shares = np.clip(confidence, 0.0, 1.0).tolist()
    return [Support(share, tuple(islice(drawn, count))) for share, count in zip(shares, counts, strict=True)]


def _dice_matrices(marks: Marks[Geometry], links: Links) -> list[Floats]:
    """Per task, twice the matched overlap between every two answers over their number of regions."""
    gain = links.overlap * marks.label_agreement(links.first, links.second)
    matched = match_answers(marks, links, gain)
    first, second = links.first[matched], links.second[matched]
    n_answers = np.diff(marks.answer_starts)
    row_lengths = np.repeat(n_answers, n_answers)
    row_starts = np.cumsum(row_lengths) - row_lengths
    cell_answer, cell_column = expand(row_lengths)
    cell_other = np.repeat(marks.answer_starts[:-1], n_answers)[cell_answer] + cell_column
    shared = sum(
        np.bincount(row_starts[marks.answer[ours]] + marks.row[theirs], gain[matched], len(cell_answer))
        for ours, theirs in ((first, second), (second, first))
    )
    n_regions = marks.answer_sizes[cell_answer] + marks.answer_sizes[cell_other]
    is_equal = (n_regions == 0) | (cell_answer == cell_other)
    cells = np.where(is_equal, 1.0, np.minimum(2 * shared / np.maximum(n_regions, 1), 1))
    ends = np.cumsum(n_answers**2).tolist()
    return [cells[end - n * n : end].reshape(n, n) for end, n in zip(ends, n_answers.tolist(), strict=True)]

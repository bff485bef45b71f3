"""What all kinds made of regions share: similarity, support and faults, from the overlap of two regions."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.result import Support
from crowd_consensus.structured.kind import Geometry, Kind, Panel, Regions
from crowd_consensus.structured.marks import Links, Marks, Shapes, expand, match_answers, touching_pairs

NOTABLE_FAULT = 0.1
"""A fault that costs an annotator less than this share of their regions is not worth naming."""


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
        return np.array(geometries, float)

    @abstractmethod
    def bounds(self, shapes: Shapes) -> tuple[Floats, Floats]:
        """Low and high corners, each (n, n_axes). Shapes whose bounds are apart have no overlap."""

    @abstractmethod
    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        """(n,) the overlap of each shape with its counterpart: symmetric, 0..1, and 1 if they are equal."""

    def links(self, marks: Marks[Geometry]) -> Links:
        """All overlapping pairs of marks from different answers to one task."""
        if not len(marks):
            return Links(marks.answer, marks.answer, np.zeros(0))
        shapes = self.as_shapes(marks.geometries)
        first, second = touching_pairs(marks, *self.bounds(shapes))
        links = Links(first, second, self.overlaps(shapes[first], shapes[second]))
        return links.take(links.overlap > 0)

    def similarities(self, answers: Sequence[Regions[Geometry]]) -> Floats:
        return self.similarities_by_task([answers])[0]

    def similarities_by_task(self, tasks: Sequence[Sequence[Regions[Geometry]]]) -> list[Floats]:
        """One matrix per task, all computed at once."""
        marks = Marks.of(tasks)
        links = self.links(marks)
        gain = links.overlap * marks.label_agreement(links.first, links.second)
        matched = match_answers(marks, links, gain)
        return _dice_matrices(marks, links.first[matched], links.second[matched], gain[matched])

    def supports(self, consensus: Regions[Geometry], panel: Panel[Regions[Geometry]]) -> list[Support]:
        marks, links = self._matched_to([consensus], [panel])
        rows = marks.answer[links.second] - 1
        votes = panel.weight[rows] * links.overlap * marks.label_agreement(links.first, links.second)
        confidence = np.minimum(np.bincount(links.first, votes, len(consensus)), 1)
        drawn: list[list[tuple[int, int]]] = [[] for _ in consensus]
        for link in np.argsort(-links.overlap, kind="stable"):
            drawn[links.first[link]].append((int(rows[link]), int(marks.position[links.second[link]])))
        return [Support(float(share), tuple(found)) for share, found in zip(confidence, drawn, strict=True)]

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
        return {
            position: phrases[fault].format(shares[fault, position])
            for position, fault in enumerate(excess.argmax(axis=0).tolist())
            if excess[fault, position] >= NOTABLE_FAULT
        }

    def _matched_to(
        self, consensus: Sequence[Regions[Geometry]], panels: Sequence[Panel[Regions[Geometry]]]
    ) -> tuple[Marks[Geometry], Links]:
        """Links from each consensus, put first among its task's answers, to the marks that match it."""
        marks = Marks.of([[ours, *panel.answers] for ours, panel in zip(consensus, panels, strict=True)])
        first, second, overlap = self.links(marks)
        links = Links(np.minimum(first, second), np.maximum(first, second), overlap)
        is_consensus = marks.answer == marks.answer_starts[marks.task]
        links = links.take(is_consensus[links.first] & (overlap > self.same_region_above))
        # A mark with another label still counts as this region, but one with the same label comes first.
        gain = links.overlap * (1 + marks.label_agreement(links.first, links.second))
        return marks, links.take(match_answers(marks, links, gain))


def _dice_matrices(marks: Marks[Geometry], first: Indices, second: Indices, gain: Floats) -> list[Floats]:
    """Per task, twice the gain between every two answers over their number of regions."""
    n_answers = np.diff(marks.answer_starts)
    row_lengths = np.repeat(n_answers, n_answers)
    row_starts = np.cumsum(row_lengths) - row_lengths
    cell_answer, cell_column = expand(row_lengths)
    cell_other = np.repeat(marks.answer_starts[:-1], n_answers)[cell_answer] + cell_column
    row = marks.answer - marks.answer_starts[marks.task]
    shared = sum(
        np.bincount(row_starts[marks.answer[ours]] + row[theirs], gain, len(cell_answer))
        for ours, theirs in ((first, second), (second, first))
    )
    n_regions = marks.answer_sizes[cell_answer] + marks.answer_sizes[cell_other]
    is_equal = (n_regions == 0) | (cell_answer == cell_other)
    cells = np.where(is_equal, 1.0, np.minimum(2 * shared / np.maximum(n_regions, 1), 1))
    ends = np.cumsum(n_answers**2).tolist()
    return [cells[end - n * n : end].reshape(n, n) for end, n in zip(ends, n_answers.tolist(), strict=True)]

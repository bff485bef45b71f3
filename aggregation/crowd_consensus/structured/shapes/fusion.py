"""Fusion for any geometry: cluster the marks, vote on existence and on labels, and merge each cluster."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from itertools import islice
from operator import is_
from typing import Any, Self

import numpy as np

from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.groups import best_of_each
from crowd_consensus.result import Support
from crowd_consensus.structured.kind import ROUNDING, Fused, FusibleKind, Geometry, Panel, Region, Regions
from crowd_consensus.structured.marks import Scene, Shapes
from crowd_consensus.structured.regions import RegionKind, list_supports
from crowd_consensus.structured.shapes.clusters import Answers, Clusters, cluster_marks
from crowd_consensus.structured.shapes.existence import existence
from crowd_consensus.structured.shapes.labels import vote_labels

_KEEP_ABOVE = 0.45
"""Adding a region raises a Dice score if its expected overlap is above about half that score."""
_PRIOR_MARKS = 3.0
"""An annotator's error of placement starts as the crowd's, with the weight of this many marks."""
_MIN_USES, _MAX_REPEATS = 10, 0.05
"""A label is unique on an item if it is used this often, and repeated at most this share of the time."""
_LEAST_SHARED = 30
"""With fewer regions that several people drew, nothing is known of misses, and a minority's region goes."""
_MIN_WEIGHT = 1e-9
_WEIGHT_STEPS = 6


class ShapeKind(RegionKind[Geometry], FusibleKind[Regions[Geometry]]):
    """A geometric kind that can be fused. A subclass says how to merge marks that mean the same region."""

    _project: tuple[Sequence[Sequence[Regions[Geometry]]], Scene[Geometry]] | None = None

    @abstractmethod
    def merge(self, shapes: Shapes, clusters: Clusters, kept: Indices) -> Sequence[Geometry]:
        """One geometry for each kept cluster. `shapes` are those of all marks."""

    def adapted_to(self, answers: Sequence[Sequence[Regions[Geometry]]]) -> Self:
        # The overlaps are most of the work, and both similarity and fusion need them.
        adapted = copy(self)
        adapted._project = (answers, super().scene(answers))
        return adapted

    def scene(self, tasks: Sequence[Sequence[Regions[Geometry]]]) -> Scene[Geometry]:
        if self._project and len(tasks) == len(self._project[0]) and all(map(is_, tasks, self._project[0])):
            return self._project[1]
        return super().scene(tasks)

    def fuse(
        self, panels: Sequence[Panel[Regions[Geometry]]], n_annotators: int
    ) -> list[Fused[Regions[Geometry]]]:
        marks, shapes, links = self.scene([panel.answers for panel in panels])
        if not len(marks):
            return [Fused(()) for _ in panels]
        clusters = cluster_marks(marks, links, _answers_of(panels, n_annotators), self.same_region_above)
        label, label_confidence = vote_labels(clusters)
        worth = existence(clusters) * _expected_overlap(clusters) * label_confidence
        is_kept = _worth_keeping(clusters, worth) & ~_is_surplus(clusters, label, worth)
        kept = np.flatnonzero(is_kept)

        labels = [marks.label_sets[code] for code in label[kept].tolist()]
        items = marks.item[clusters.lead[kept]].tolist()
        regions = map(Region, self.merge(shapes, clusters, kept), labels, items)
        supports = iter(_supports(clusters, is_kept, worth))
        counts = np.bincount(clusters.task[kept], minlength=len(panels)).tolist()
        return [Fused(tuple(islice(regions, count)), list(islice(supports, count))) for count in counts]


def coarse_weights(weight: Floats) -> Indices:
    """Weights in a few whole steps, so that an outline stays as it is while skills drift a little."""
    steps: Indices = np.rint(_WEIGHT_STEPS * weight / weight.max()).astype(np.intp)
    return steps


def _answers_of(panels: Sequence[Panel[Any]], n_annotators: int) -> Answers:
    n_answers = np.array([len(panel.answers) for panel in panels])
    task = np.repeat(np.arange(len(panels)), n_answers)
    return Answers(
        task=task,
        annotator=np.concatenate([panel.annotator for panel in panels]),
        weight=np.maximum(np.concatenate([panel.weight for panel in panels]), _MIN_WEIGHT),
        # An answer that nobody could confirm says nothing about its annotator.
        evidence=np.concatenate([panel.evidence for panel in panels]) * (n_answers[task] > 1),
        n_tasks=len(panels),
        n_annotators=n_annotators,
    )


def _supports(clusters: Clusters, is_kept: Mask, worth: Floats) -> list[Support]:
    """One for each cluster that is kept."""
    marks, members = clusters.marks, np.flatnonzero(is_kept[clusters.of_mark])
    return list_supports(
        worth[is_kept],
        (np.cumsum(is_kept) - 1)[clusters.of_mark[members]],
        clusters.closeness[members],
        marks.row[members],
        marks.position[members],
    )


def _expected_overlap(clusters: Clusters) -> Floats:
    """(n_clusters,) with the true region, if there is one, from how closely its annotators usually match."""
    is_shared = clusters.size[clusters.of_mark] > 1
    squares = clusters.by_annotator(is_shared * (1 - clusters.closeness) ** 2)
    counts = clusters.by_annotator(1.0 * is_shared)
    usual = squares.sum() / max(counts.sum(), 1)
    # The gap between two marks holds the errors of both, and half the usual one is the colleague's.
    own = (squares + _PRIOR_MARKS * usual) / (counts + _PRIOR_MARKS) - usual / 2
    variance = np.maximum(own, usual / 8) + 1e-12
    expected: Floats = 1 - clusters.total(1 / variance[clusters.annotator]) ** -0.5
    return expected


def _worth_keeping(clusters: Clusters, worth: Floats) -> Mask:
    marks = clusters.marks
    n_answers = np.diff(marks.answer_starts)[clusters.task]
    checked = worth[n_answers > 1]
    score = checked @ checked / max(checked.sum(), 1e-12)
    is_kept: Mask = (worth > _KEEP_ABOVE * score) | (clusters.size == n_answers)
    if (clusters.size > 1).sum() < _LEAST_SHARED:
        heard = np.bincount(clusters.answers.task, clusters.answers.evidence)
        is_kept &= 2 * clusters.total(clusters.evidence) > heard[clusters.task] - ROUNDING
    # Where everybody drew something, "nothing here" is not the consensus.
    best = best_of_each(clusters.task, worth)
    has_empty_answer = np.bincount(clusters.answers.task, marks.answer_sizes == 0) > 0
    is_kept[best[~has_empty_answer[clusters.task[best]]]] = True
    return is_kept


def _is_surplus(clusters: Clusters, label: Indices, worth: Floats) -> Mask:
    """Clusters that lose to another with their label, where an item has only one: a nose, say."""
    marks = clusters.marks
    n_sets = len(marks.label_sets)
    sheet = marks.task * (np.ptp(marks.item) + 1) + marks.item - marks.item.min()
    slot = sheet * n_sets + marks.label
    _, first, count = np.unique(
        slot * (marks.row.max() + 1) + marks.row, return_index=True, return_counts=True
    )
    uses = np.bincount(marks.label[first])
    is_unique = (uses >= _MIN_USES) & (np.bincount(marks.label[first], count > 1) <= _MAX_REPEATS * uses)
    wanted = sheet[clusters.lead] * n_sets + label
    is_surplus: Mask = is_unique[label] & ~np.isin(wanted, slot[first[count > 1]])
    is_surplus[best_of_each(wanted, worth)] = False
    return is_surplus

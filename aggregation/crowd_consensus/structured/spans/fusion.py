"""Fuse spans: vote on each span that someone drew, weigh its wording, and settle rival boundaries."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from crowd_consensus.arrays import Floats, Mask, sigmoid
from crowd_consensus.groups import distinct, numbered
from crowd_consensus.structured.kind import Panel, Region, Regions
from crowd_consensus.structured.spans.candidates import Candidates
from crowd_consensus.structured.spans.labels import Labelling, vote_labels
from crowd_consensus.structured.spans.span import Span
from crowd_consensus.structured.spans.votes import vote_log_odds
from crowd_consensus.structured.spans.wording import Wording

_ROUNDS = 3
"""Of learning from the wording. More let it confirm its own guesses."""
_NESTED_ABOVE = 1 / 3
"""Overlapping spans are both kept if this share of those who drew the rarer one drew the other too."""


def fuse_spans(panels: Sequence[Panel[Regions[Span]]]) -> list[dict[Region[Span], float]]:
    """Per panel, the regions of its consensus in reading order, each with its confidence."""
    fused: list[dict[Region[Span], float]] = [{} for _ in panels]
    if not any(answer for panel in panels for answer in panel.answers):
        return fused
    candidates = Candidates.of(panels)
    wording = Wording.of(candidates, [panel.text or "" for panel in panels])
    votes = vote_log_odds(candidates, np.array([panel.evidence.sum() for panel in panels]))
    belief = sigmoid(votes)
    for _ in range(_ROUNDS):
        belief = sigmoid(votes + wording.log_odds(belief))
    labelling = vote_labels(candidates, wording, belief)
    kept = _settle(candidates, belief, _are_rivals(candidates, labelling))
    # The belief alone is too sure of itself: the wording was learned from it.
    confidence = (belief + candidates.vote) / 2 * labelling.confidence
    columns = (
        candidates.task,
        candidates.item,
        *candidates.bounds.T,
        confidence,
        _has_region_per_label(candidates),
    )
    rows = zip(kept, *(column[kept].tolist() for column in columns), strict=True)
    for candidate, task, item, start, end, probability, is_split in rows:
        labels = labelling.labels[candidate]
        for group in [(label,) for label in labels] if labels and is_split else [labels]:
            fused[task][Region(Span(start, end), group, item)] = probability
    return fused


def _are_rivals(candidates: Candidates, labelling: Labelling) -> Mask:
    """For each overlapping pair, whether they are two readings of one region and not two regions.

    They are two regions if people drew them together, here or as a habit with these labels.
    """
    first, second, _, together = candidates.overlaps
    chances = np.minimum(candidates.vote[first], candidates.vote[second])
    label = numbered(labelling.labels)[1]
    is_longer = candidates.length[first] > candidates.length[second]
    outer, inner = np.where(is_longer, first, second), np.where(is_longer, second, first)
    pairing = distinct(label[outer], label[inner])[1]
    habit = np.bincount(pairing, together) / np.bincount(pairing, chances)
    is_habit = (habit[pairing] > _NESTED_ABOVE) & (label[first] != label[second])
    are_rivals: Mask = (together <= _NESTED_ABOVE * chances) & ~is_habit
    return are_rivals


def _settle(candidates: Candidates, belief: Floats, are_rivals: Mask) -> list[int]:
    """The believed candidates, strongest first unless a rival is taken. No wording overrules a majority."""
    strength = belief.round(9) + candidates.has_majority
    is_believed = strength > 0.5
    first, second = candidates.overlaps[:2]
    contested = are_rivals & is_believed[first] & is_believed[second]
    rivals = defaultdict(set)
    for one, other in zip(first[contested].tolist(), second[contested].tolist(), strict=True):
        rivals[one].add(other)
        rivals[other].add(one)
    kept: set[int] = set()
    for candidate in np.argsort(-strength, kind="stable")[: is_believed.sum()].tolist():
        if kept.isdisjoint(rivals.get(candidate, ())):
            kept.add(candidate)
    return sorted(kept)


def _has_region_per_label(candidates: Candidates) -> Mask:
    """(n,) whether a span with several labels was mostly drawn once for each label."""
    marks, draws = candidates.marks, candidates.draws
    has_several = np.array([len(labels) > 1 for labels in marks.label_sets])[marks.label]
    is_joint = np.bincount(candidates.mark_draw, has_several) > 0
    is_repeated = np.bincount(candidates.mark_draw) > 1
    return candidates.total(draws.weight * is_repeated) > candidates.total(draws.weight * is_joint)

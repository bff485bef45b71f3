"""Fuse spans: vote on each span that someone drew, weigh its wording, and settle rival boundaries."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from crowd_consensus.arrays import Floats, Mask
from crowd_consensus.structured.groups import distinct, numbered
from crowd_consensus.structured.kind import Panel, Region, Regions
from crowd_consensus.structured.spans.candidates import Candidates
from crowd_consensus.structured.spans.labels import Labelling, vote_labels
from crowd_consensus.structured.spans.span import Span
from crowd_consensus.structured.spans.wording import Wording, sigmoid

ROUNDS = 3
"""Of learning from the wording. More let it confirm its own guesses."""
PRIOR_SPANS = 5.0
"""Each annotator starts with this many spans that are confirmed as often as the crowd's."""
NEAR_CREDIT = 0.25
"""What a vote for an overlapping span is worth, so that disputed boundaries do not lose the region."""
NESTED_ABOVE = 1 / 3
"""Overlapping spans are both kept if this share of those who drew the rarer one drew the other too."""
BAR = 0.4
"""Times the vote that a drawn span usually gets. Annotators overlook far more spans than they invent."""


def fuse_spans(panels: Sequence[Panel[Regions[Span]]]) -> list[dict[Region[Span], float]]:
    """Per panel, the regions of its consensus in reading order, each with its confidence."""
    fused: list[dict[Region[Span], float]] = [{} for _ in panels]
    if not any(answer for panel in panels for answer in panel.answers):
        return fused
    candidates = Candidates.of(panels)
    wording = Wording.of(candidates, [panel.text or "" for panel in panels])
    votes = _vote_log_odds(candidates, np.array([panel.evidence.sum() for panel in panels]))
    belief = sigmoid(votes)
    for _ in range(ROUNDS):
        belief = sigmoid(votes + wording.log_odds(belief))
    labelling = vote_labels(candidates, wording, belief)
    confidence = belief * labelling.confidence
    is_split = _has_region_per_label(candidates)
    for kept in _settle(candidates, belief, _are_rivals(candidates, labelling)):
        span, labels = Span(*candidates.bounds[kept].tolist()), labelling.labels[kept]
        for group in [(label,) for label in labels] if labels and is_split[kept] else [labels]:
            fused[candidates.task[kept]][Region(span, group, int(candidates.item[kept]))] = float(
                confidence[kept]
            )
    return fused


def _vote_log_odds(candidates: Candidates, task_evidence: Floats) -> Floats:
    """(n,) positive for the candidates that the votes alone would keep.

    The bar is high in a crowd that agrees, where a lone span is a slip, and low in one that does not.
    The more answers a task has, the more its votes count against the wording.
    """
    support = candidates.total(candidates.draws.weight * _reliability(candidates))
    vote = support / (support + np.maximum(1 - candidates.vote, 0))
    vote += NEAR_CREDIT * candidates.near_vote
    weight = vote * _is_compared(candidates)
    usual = max((weight @ vote + PRIOR_SPANS) / (weight.sum() + PRIOR_SPANS), 0.5)
    log_odds: Floats = np.sqrt(task_evidence[candidates.task]) * np.log(vote / (BAR * usual))
    return log_odds


def _reliability(candidates: Candidates) -> Floats:
    """(n_draws,) how much of the text that its annotator marks colleagues mark too, relative to the crowd.

    This exposes those who mark whole paragraphs even where they have a single colleague.
    """
    candidate, _, annotator, weight, _ = candidates.draws
    colleagues = (candidates.vote + candidates.near_vote)[candidate] - weight
    confirmed = np.clip(colleagues / np.maximum(1 - weight, 1e-9), 0, 1)
    size = (
        _is_compared(candidates)[candidate]
        * candidates.length[candidate]
        / candidates.length[candidate].mean()
    )
    usual = (confirmed @ size + 1) / (size.sum() + 1)
    own = (np.bincount(annotator, confirmed * size) + PRIOR_SPANS * usual) / (
        np.bincount(annotator, size) + PRIOR_SPANS
    )
    reliability: Floats = own[annotator] / usual
    return reliability


def _is_compared(candidates: Candidates) -> Mask:
    is_compared: Mask = np.diff(candidates.marks.answer_starts)[candidates.task] > 1
    return is_compared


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
    is_habit = (habit[pairing] > NESTED_ABOVE) & (label[first] != label[second])
    are_rivals: Mask = (together <= NESTED_ABOVE * chances) & ~is_habit
    return are_rivals


def _settle(candidates: Candidates, belief: Floats, are_rivals: Mask) -> list[int]:
    """The believed candidates, taken strongest first unless a rival is taken. What all drew always stays."""
    strength = belief.round(9) + candidates.is_unanimous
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

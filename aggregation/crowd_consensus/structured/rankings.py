"""Rankings: ordered lists of items, which may be partial and may be split into buckets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.structured.faults import name_main_faults
from crowd_consensus.structured.kind import Fused, FusibleKind, Panel

Ranking: TypeAlias = Mapping[str, Sequence[str]]
"""Item ids, best first, by bucket. A plain ranking has one bucket. Items may be left out."""

_LEFT_OUT = -1
_LOCAL_SHARPNESS = 4
"""Knowledge varies with the question, so a vote also grows with this power of its agreement on the task."""
_GUESS_VARIANCE = 1 / 12
"""Of a rank drawn evenly from 0..1."""
_ROBUST_ROUNDS = 6
_PAIRS_AT_ONCE = 2**22


class RankingKind(FusibleKind[Ranking]):
    """Similarity is the share of items in the same bucket, times the share of their pairs in the same order.

    Between full rankings that is Kendall's tau, scaled to 0..1. Fusion votes on each item's bucket and orders
    each bucket by a weighted Borda count.
    """

    disputed_below = 0.7

    def similarities(self, answers: Sequence[Ranking]) -> Floats:
        placement, order = _Places.of(answers).agreement()
        return placement * order

    def chance(self, samples: Sequence[Sequence[Ranking]]) -> float:
        """Other tasks have other items, so an unrelated answer is a shuffle of the same ones."""
        random = np.random.default_rng(0)
        pairs = [[answer, _shuffled(answer, random)] for sample in samples for answer in sample]
        return super().chance(pairs)

    def fuse(self, panels: Sequence[Panel[Ranking]], n_annotators: int) -> list[Fused[Ranking]]:
        return [Fused(_fuse(panel)) for panel in panels]

    def faults(self, panels: Sequence[Panel[Ranking]], consensus: Sequence[Ranking]) -> dict[int, str]:
        annotator = np.concatenate([panel.annotator for panel in panels])
        agreement = np.hstack(
            [
                np.array(_Places.of([ours, *panel.answers]).agreement())[:, 0, 1:]
                for ours, panel in zip(consensus, panels, strict=True)
            ]
        )
        shares = np.array([np.bincount(annotator, 1 - row) for row in agreement]) / np.bincount(annotator)
        phrases = ("puts {:.0%} of items in another bucket", "reverses {:.0%} of pairs")
        return name_main_faults(phrases, shares)


class _Places(NamedTuple):
    """Where each answer puts each item that any of them names."""

    items: list[str]
    buckets: list[str]
    bucket: Indices
    """(n_answers, n_items) positions in `buckets`, or _LEFT_OUT."""
    rank: Floats
    """(n_answers, n_items) within the bucket, from near 0 for the first to near 1 for the last."""

    @classmethod
    def of(cls, answers: Sequence[Ranking]) -> Self:
        items = sorted({item for answer in answers for listed in answer.values() for item in listed}, key=str)
        buckets = sorted({name for answer in answers for name in answer})
        column = {item: index for index, item in enumerate(items)}
        bucket = np.full((len(answers), len(items)), _LEFT_OUT)
        rank = np.zeros(bucket.shape)
        for row, answer in enumerate(answers):
            for name, listed in answer.items():
                columns = [column[item] for item in listed]
                bucket[row, columns] = buckets.index(name)
                rank[row, columns] = np.arange(1, len(listed) + 1) / (len(listed) + 1)
        return cls(items, buckets, bucket, rank)

    def agreement(self) -> tuple[Floats, Floats]:
        """Each (n, n): the share of items in the same bucket, and of those items' pairs in the same order."""
        shared, pairs, concordance = np.zeros((3, len(self.bucket), len(self.bucket)))
        for index in range(len(self.buckets)):
            is_inside = self.bucket == index
            in_both = is_inside @ is_inside.T.astype(float)
            shared += in_both
            pairs += in_both * (in_both - 1)
            concordance += _concordance(np.where(is_inside, self.rank, np.nan)[:, is_inside.any(axis=0)])
        listed = shared.diagonal() + shared.diagonal()[:, None]
        placement = np.where(listed > 0, 2 * shared / np.maximum(listed, 1), 1.0)
        return placement, np.where(pairs > 0, (1 + concordance / np.maximum(pairs, 1)) / 2, 1.0)


def _concordance(rank: Floats) -> Floats:
    """(n, n): ordered pairs that two answers rank alike, less those they reverse. NaN is unranked."""
    total = np.zeros((len(rank), len(rank)))
    step = max(_PAIRS_AT_ONCE // max(rank.size, 1), 1)
    for start in range(0, rank.shape[1], step):
        some, every = rank[:, start : start + step, None], rank[:, None, :]
        signs = np.subtract(some < every, some > every, dtype=np.float32).reshape(len(rank), -1)
        total += signs @ signs.T
    return total


def _fuse(panel: Panel[Ranking]) -> Ranking:
    places = _Places.of(panel.answers)
    weight = panel.weight * (panel.similarities @ panel.weight) ** _LOCAL_SHARPNESS
    options = np.array([*range(len(places.buckets)), _LEFT_OUT])
    winner = options[np.argmax([weight @ (places.bucket == option) for option in options], axis=0)]
    fused = {}
    for index, name in enumerate(places.buckets):
        members = np.flatnonzero(winner == index)
        votes = weight[:, None] * (places.bucket[:, members] == index)
        rank = places.rank[:, members]
        # Equal counts go the way of the weightiest answer.
        order = np.lexsort((rank[weight.argmax()], _robust_mean(rank, votes).round(9)))
        fused[name] = tuple(places.items[member] for member in members[order].tolist())
    return fused


def _robust_mean(rank: Floats, votes: Floats) -> Floats:
    """(n_items,) Borda's mean rank, reweighted so that someone who did not know an item moves it little."""
    weight = votes
    for _ in range(_ROBUST_ROUNDS):
        mean: Floats = np.average(rank, axis=0, weights=weight)
        weight = votes / (1 + (rank - mean) ** 2 / _GUESS_VARIANCE)
    return mean


def _shuffled(answer: Ranking, random: np.random.Generator) -> Ranking:
    items = [item for listed in answer.values() for item in listed]
    drawn = iter(random.permutation(len(items)).tolist())
    return {name: [items[next(drawn)] for _ in listed] for name, listed in answer.items()}

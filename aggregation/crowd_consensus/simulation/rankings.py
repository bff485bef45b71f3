"""Simulated rankings: each annotator sees every item's merit through noise."""

import numpy as np

from crowd_consensus.simulation.structured import SimulatedCrowd, simulate
from crowd_consensus.structured.rankings import Ranking, RankingKind

ITEMS = tuple("abcdefghij")


def rankings(n_tasks: int, seed: int) -> SimulatedCrowd[Ranking]:
    return simulate(RankingKind(), lambda random: _deal(random, {"rank": 10}), _misjudge, n_tasks, seed)


def buckets(n_tasks: int, seed: int) -> SimulatedCrowd[Ranking]:
    """Two buckets, and three items that belong in neither."""
    sizes = {"best": 3, "fair": 4}
    return simulate(RankingKind(), lambda random: _deal(random, sizes), _misjudge, n_tasks, seed)


def _deal(random: np.random.Generator, sizes: dict[str, int]) -> Ranking:
    return _fill(random.permutation(ITEMS).tolist(), sizes)


def _misjudge(random: np.random.Generator, truth: Ranking, carelessness: float) -> Ranking:
    ranked = [item for items in truth.values() for item in items]
    ranked += [item for item in ITEMS if item not in ranked]
    seen = np.argsort(random.normal(np.arange(len(ITEMS)), carelessness * len(ITEMS)))
    return _fill([ranked[place] for place in seen], {name: len(items) for name, items in truth.items()})


def _fill(order: list[str], sizes: dict[str, int]) -> Ranking:
    remaining = iter(order)
    return {name: tuple(next(remaining) for _ in range(size)) for name, size in sizes.items()}

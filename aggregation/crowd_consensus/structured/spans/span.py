"""A span, and how alike two answers made of spans are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.kind import Regions


class Span(NamedTuple):
    """`text[start:end]`, in code points."""

    start: int
    end: int


def span_similarities(answers: Sequence[Regions[Span]]) -> Floats:
    """(n, n): the mean of two Dice scores, over whole labelled spans and over labelled characters."""
    columns: dict[tuple[int, str | None, Span], int] = {}
    marks = [
        (row, columns.setdefault((region.item, label, region.geometry), len(columns)))
        for row, answer in enumerate(answers)
        for region in answer
        for label in region.labels or (None,)
    ]
    if not marks:
        return np.ones((len(answers), len(answers)))
    rows, drawn = np.array(marks).T
    exact = np.zeros((len(answers), len(columns)))
    exact[rows, drawn] = 1

    # Each label of each item gets a stretch of its own on one long line, which is cut at every boundary.
    lanes: dict[tuple[int, str | None], int] = {}
    bounds = np.array([span for _, _, span in columns])
    lane = np.array([lanes.setdefault(column[:2], len(lanes)) for column in columns])
    bounds += lane[:, None] * (np.ptp(bounds) + 1)
    cuts = np.unique(bounds)
    first, last = np.searchsorted(cuts, bounds[drawn]).T
    depth = np.zeros((len(answers), len(cuts)))
    np.add.at(depth, (rows, first), 1)
    np.add.at(depth, (rows, last), -1)
    covered = depth.cumsum(axis=1)[:, :-1] > 0
    return (_dice(exact @ exact.T) + _dice((covered * np.diff(cuts).astype(float)) @ covered.T)) / 2


def _dice(shared: Floats) -> Floats:
    sizes = shared.diagonal()
    total = sizes[:, None] + sizes
    return np.divide(2 * shared, total, out=np.ones_like(shared), where=total > 0)

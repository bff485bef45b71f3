"""A span, and how much two spans overlap."""

from typing import NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats, Indices


class Span(NamedTuple):
    """`text[start:end]`, in code points."""

    start: int
    end: int


def shared_part(first: Floats | Indices, second: Floats | Indices) -> Floats:
    """(n,) the intersection over the union of each of (n, 2) spans and its counterpart."""
    shared = np.minimum(first[:, 1], second[:, 1]) - np.maximum(first[:, 0], second[:, 0])
    covered = np.maximum(first[:, 1], second[:, 1]) - np.minimum(first[:, 0], second[:, 0])
    part: Floats = np.maximum(shared, 0) / np.maximum(covered, 1)
    return part

"""Folds and samples that follow a task's id, so that adding or editing one task moves no other."""

from collections.abc import Hashable, Iterable
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.arrays import Indices

# A checksum is linear, so similar ids get related values. An odd multiplier spreads them over the high bits.
_GOLDEN_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def hash_tasks(tasks: Iterable[Hashable]) -> NDArray[np.uint64]:
    """A 32-bit number per id, the same in every process. The ids with the lowest are a stable sample."""
    checksums = np.fromiter((crc32(str(task).encode(errors="replace")) for task in tasks), np.uint64)
    return (checksums * _GOLDEN_MULTIPLIER) >> np.uint64(32)


def assign_folds(tasks: Iterable[Hashable], n_folds: int) -> Indices:
    """Each task's fold, in 0..n_folds - 1. With few tasks, a fold may be empty."""
    return (hash_tasks(tasks) % np.uint64(n_folds)).astype(np.intp)

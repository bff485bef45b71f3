"""All tasks' similarity matrices as one block-diagonal matrix over the answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from crowd_consensus.arrays import Floats, Indices


@dataclass(frozen=True)
class BlockDiagonal:
    """Blocks of equal size are stacked, so products are vectorised and nothing is padded."""

    stacks: Sequence[Floats]
    """For each size n that occurs: (n_blocks, n, n)."""
    positions: Sequence[Indices]
    """For each stack: (n_blocks, n), the rows of the whole matrix that its blocks occupy."""

    @classmethod
    def of(cls, blocks: Sequence[Floats]) -> Self:
        sizes = np.array([len(block) for block in blocks])
        starts = sizes.cumsum() - sizes
        members = {size: np.flatnonzero(sizes == size) for size in np.unique(sizes)}
        return cls(
            [np.stack([blocks[index] for index in indices.tolist()]) for indices in members.values()],
            [starts[indices, None] + np.arange(size) for size, indices in members.items()],
        )

    def __matmul__(self, vector: Floats) -> Floats:
        product = np.empty(len(vector))
        for stack, rows in zip(self.stacks, self.positions, strict=True):
            product[rows] = (stack @ vector[rows][..., None])[..., 0]
        return product

    def map(self, function: Callable[[Floats], Floats]) -> Self:
        """Apply an elementwise function within the blocks."""
        return type(self)([function(stack) for stack in self.stacks], self.positions)

    def between(self, group: Indices) -> Self:
        """Keep only the entries whose row and column are in different groups."""
        stacks = [
            stack * (group[rows][:, :, None] != group[rows][:, None, :])
            for stack, rows in zip(self.stacks, self.positions, strict=True)
        ]
        return type(self)(stacks, self.positions)

"""The rule that gives a task its status."""

import numpy as np

from crowd_consensus.arrays import Indices, Mask
from crowd_consensus.result import TaskStatus

_BY_PRECEDENCE = np.array(
    [
        TaskStatus.ADJUDICATED,
        TaskStatus.DISPUTED,
        TaskStatus.SINGLE,
        TaskStatus.UNANIMOUS,
        TaskStatus.RESOLVED,
    ],
    dtype=object,
)


def judge_tasks(*, overlap: Indices, unanimous: Mask, doubted: Mask, gold: Mask) -> list[TaskStatus]:
    """Give each task its status. `doubted` marks a tie or a confidence below the threshold."""
    first_that_holds = np.select([gold, doubted, overlap == 1, unanimous], [0, 1, 2, 3], default=4)
    return list(_BY_PRECEDENCE[first_that_holds])

"""Every structured kind on a simulated crowd, at a usual size and at ten times that."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.speed.measure import Row, best_seconds, tenfold
from crowd_consensus.simulation.kinds import CROWDS
from crowd_consensus.simulation.structured import SimulatedCrowd
from crowd_consensus.structured import Auto

N_TASKS = 2000


def rows(data: Path) -> Iterator[Row]:
    for name, simulate in CROWDS.items():
        small, large = _seconds(simulate(N_TASKS // 10, 0), 3), _seconds(simulate(N_TASKS, 0), 1)
        yield tenfold(f"{name}, {N_TASKS:,} tasks", small, large)


def _seconds(crowd: SimulatedCrowd[Any], repeats: int) -> float:
    columns = crowd.task, crowd.annotator, crowd.answer, crowd.texts
    return best_seconds(lambda: Auto(kind=crowd.kind).fit(*columns), repeats)

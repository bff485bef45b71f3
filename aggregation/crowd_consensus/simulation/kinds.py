"""A simulated crowd for every kind. The property test and the benchmark run on each one listed here."""

from collections.abc import Callable, Mapping
from typing import Any

from crowd_consensus.simulation import rankings, structures
from crowd_consensus.simulation.structured import SimulatedCrowd

CROWDS: Mapping[str, Callable[[int, int], SimulatedCrowd[Any]]] = {
    "rankings": rankings.rankings,
    "buckets": rankings.buckets,
    "structures": structures.structures,
}
"""Functions of the number of tasks and a seed."""

"""A simulated crowd for every kind. The property test and the benchmark run on each one listed here."""

from collections.abc import Callable, Mapping
from typing import Any

from crowd_consensus.simulation import rankings, shapes, spans, structures, text
from crowd_consensus.simulation.structured import SimulatedCrowd

CROWDS: Mapping[str, Callable[[int, int], SimulatedCrowd[Any]]] = {
    "spans": spans.entities,
    "nested spans": spans.nested_entities,
    "transcripts": text.transcripts,
    "rankings": rankings.rankings,
    "buckets": rankings.buckets,
    "structures": structures.structures,
    "boxes": shapes.boxes,
    "rotated boxes": shapes.rotated_boxes,
    "ellipses": shapes.ellipses,
    "points": shapes.points,
    "polygons": shapes.polygons,
    "paths": shapes.paths,
    "masks": shapes.masks,
    "ranges": shapes.ranges,
    "tracks": shapes.tracks,
}
"""Functions of the number of tasks and a seed."""

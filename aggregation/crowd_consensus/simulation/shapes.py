"""Simulated crowds that mark objects. The careless miss, invent, mislabel and misplace more of them."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.simulation.structured import SimulatedCrowd, simulate
from crowd_consensus.structured.kind import Geometry, Kind, Region, Regions
from crowd_consensus.structured.shapes.bitmaps import Bitmap
from crowd_consensus.structured.shapes.boxes import Box, BoxKind, turned
from crowd_consensus.structured.shapes.ellipses import Ellipse, EllipseKind
from crowd_consensus.structured.shapes.masks import MaskKind
from crowd_consensus.structured.shapes.paths import Path, PathKind
from crowd_consensus.structured.shapes.points import Point, PointKind
from crowd_consensus.structured.shapes.polygons import Polygon, PolygonKind
from crowd_consensus.structured.shapes.ranges import Range, RangeKind
from crowd_consensus.structured.shapes.tracks import KeyFrame, Track, TrackKind

Crowd: TypeAlias = SimulatedCrowd[Regions[Geometry]]

LABELS = ("bird", "cat", "dog")
CANVAS = 400
"""Pixels along each side of the image."""


def boxes(n_tasks: int, seed: int, overlap: int = 5) -> Crowd[Box]:
    return _crowd(BoxKind(), lambda pose: _box(pose._replace(rotation=0.0)), n_tasks, seed, overlap)


def rotated_boxes(n_tasks: int, seed: int, overlap: int = 5) -> Crowd[Box]:
    return _crowd(BoxKind(), _box, n_tasks, seed, overlap)


def ellipses(n_tasks: int, seed: int, overlap: int = 5) -> Crowd[Ellipse]:
    return _crowd(EllipseKind(), lambda pose: pose, n_tasks, seed, overlap)


def points(n_tasks: int, seed: int, overlap: int = 5) -> Crowd[Point]:
    return _crowd(PointKind(), lambda pose: Point(pose.x, pose.y), n_tasks, seed, overlap)


def polygons(n_tasks: int, seed: int, overlap: int = 5) -> Crowd[Polygon]:
    return _crowd(PolygonKind(), _star, n_tasks, seed, overlap)


def paths(n_tasks: int, seed: int, overlap: int = 5) -> Crowd[Path]:
    return _crowd(PathKind(), lambda pose: Path((_star(pose)[:6],)), n_tasks, seed, overlap)


def masks(n_tasks: int, seed: int, overlap: int = 5) -> Crowd[Bitmap]:
    return _crowd(MaskKind(), _bitmap, n_tasks, seed, overlap)


def ranges(n_tasks: int, seed: int, overlap: int = 5) -> Crowd[Range]:
    return _crowd(RangeKind(), _range, n_tasks, seed, overlap)


def tracks(n_tasks: int, seed: int, overlap: int = 5) -> Crowd[Track]:
    return _crowd(TrackKind(), _track, n_tasks, seed, overlap)


def _crowd(
    kind: Kind[Regions[Geometry]], draw: Callable[[Ellipse], Geometry], n_tasks: int, seed: int, overlap: int
) -> Crowd[Geometry]:
    """Every object is simulated as an ellipse, its pose, from which `draw` makes the kind's geometry."""

    def drawn(poses: Regions[Ellipse]) -> Regions[Geometry]:
        return tuple(Region(draw(pose), labels) for pose, labels, _ in poses)

    crowd = simulate(EllipseKind(), _objects, _marked, n_tasks, seed, overlap)
    truth = {task: drawn(poses) for task, poses in crowd.truth.items()}
    return SimulatedCrowd(kind, crowd.task, crowd.annotator, list(map(drawn, crowd.answer)), truth)


def _objects(random: np.random.Generator) -> Regions[Ellipse]:
    return tuple(_object(random) for _ in range(random.integers(1, 6)))


def _object(random: np.random.Generator) -> Region[Ellipse]:
    pose = random.uniform([60, 60, 12, 12, 0], [CANVAS - 60, CANVAS - 60, 35, 35, 180])
    return Region(Ellipse(*pose.tolist()), _label(random))


def _label(random: np.random.Generator) -> tuple[str, ...]:
    return (LABELS[random.integers(len(LABELS))],)


def _marked(random: np.random.Generator, truth: Regions[Ellipse], carelessness: float) -> Regions[Ellipse]:
    found = [
        Region(
            _shaken(random, pose, 0.03 + 0.25 * carelessness),
            _label(random) if random.random() < 0.5 * carelessness else labels,
        )
        for pose, labels, _ in truth
        if random.random() > 0.6 * carelessness
    ]
    return (*found, *(_object(random) for _ in range(random.poisson(carelessness))))


def _shaken(random: np.random.Generator, pose: Ellipse, error: float) -> Ellipse:
    across, down, wider, taller, turn = random.normal(0, error, 5).tolist()
    return Ellipse(
        pose.x + across * pose.radius_x,
        pose.y + down * pose.radius_y,
        pose.radius_x * 2**wider,
        pose.radius_y * 2**taller,
        pose.rotation + 30 * turn,
    )


def _placed(pose: Ellipse, unit: Floats) -> Polygon:
    """(n, 2) points of the unit circle's plane, moved to the pose."""
    return tuple(map(tuple, (pose[:2] + turned(unit * pose[2:4], np.array(pose.rotation))).tolist()))


def _box(pose: Ellipse) -> Box:
    ((x, y),) = _placed(pose, np.array([[-1.0, -1.0]]))
    return Box(x, y, 2 * pose.radius_x, 2 * pose.radius_y, pose.rotation)


def _star(pose: Ellipse) -> Polygon:
    angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)
    return _placed(pose, np.column_stack([np.cos(angles), np.sin(angles)]) * np.tile([[1.2], [0.8]], (5, 1)))


def _bitmap(pose: Ellipse) -> Bitmap:
    reach = max(pose.radius_x, pose.radius_y)
    x, y = (np.arange(max(int(centre - reach), 0), min(centre + reach, CANVAS)) for centre in pose[:2])
    unit = turned(np.stack(np.meshgrid(x, y), axis=-1) - pose[:2], np.array(-pose.rotation)) / pose[2:4]
    return Bitmap.of((unit**2).sum(axis=-1) <= 1, int(x[0]), int(y[0]))


def _range(pose: Ellipse) -> Range:
    """Stretched along the time axis, so that events seldom lie on top of each other."""
    return Range(3 * pose.x - 1.5 * pose.radius_x, 3 * pose.x + 1.5 * pose.radius_x)


def _track(pose: Ellipse) -> Track:
    first, upright = round(pose.y / 4), pose._replace(rotation=0.0)
    moved = upright._replace(x=pose.x + pose.rotation / 6)
    return KeyFrame(first, _box(upright)), KeyFrame(first + round(2 * pose.radius_y), _box(moved))

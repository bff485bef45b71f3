"""Other tools for boxes, points and polygons. Their settings are the best found on the sets' own truth."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shapely
from crowdkit.aggregation import SegmentationEM, SegmentationMajorityVote, SegmentationRASA
from ensemble_boxes import weighted_boxes_fusion
from sklearn.cluster import DBSCAN

Json = dict[str, Any]
Results = dict[str, list[Json]]

WBF_OVERLAP, WBF_SHARE = 0.4, 0.2
DBSCAN_PIXELS, DBSCAN_CLICKS = 5, 2
GRID = 200
"""Cells along each side of the rectangle around a task's polygons."""


def box_corners(task: Json) -> list[np.ndarray]:
    """Per annotation, (n, 4) corners from 0 to 1."""
    values = ([result["value"] for result in annotation["result"]] for annotation in task["annotations"])
    return [
        np.array([(box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]) for box in boxes])
        .reshape(-1, 4)
        .clip(0, 100)
        / 100
        for boxes in values
    ]


def fuse_corners(corners: list[np.ndarray]) -> np.ndarray:
    scores, labels = [np.ones(len(each)) for each in corners], [np.zeros(len(each)) for each in corners]
    boxes, share, _ = weighted_boxes_fusion(corners, scores, labels, iou_thr=WBF_OVERLAP)
    return boxes[share > WBF_SHARE]


def _boxes(task: Json) -> list[Json]:
    return [
        {"x": left, "y": top, "width": right - left, "height": bottom - top}
        for left, top, right, bottom in (100 * fuse_corners(box_corners(task))).tolist()
    ]


def _points(task: Json) -> list[Json]:
    results = _results(task)
    clicks = np.array([(result["value"]["x"], result["value"]["y"]) for result in results])
    pixels = clicks * (results[0]["original_width"], results[0]["original_height"]) / 100
    cluster = DBSCAN(DBSCAN_PIXELS, min_samples=DBSCAN_CLICKS).fit_predict(pixels)
    centres = (clicks[cluster == each].mean(axis=0) for each in range(cluster.max() + 1))
    return [{"x": x, "y": y} for x, y in centres]


def _polygons(method: type, task: Json) -> list[Json]:
    areas = [
        shapely.union_all(
            [shapely.make_valid(shapely.Polygon(each["value"]["points"])) for each in drawn["result"]]
        )
        for drawn in task["annotations"]
    ]
    left, top, right, bottom = shapely.total_bounds(areas)
    xs, ys = np.linspace(left, right, GRID + 1), np.linspace(top, bottom, GRID + 1)
    centres = np.meshgrid((xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2)
    shapely.prepare(areas)
    won = fuse_pixels(method, [shapely.contains_xy(area, *centres) for area in areas])
    # The area is handed over as one rectangle for each run of cells.
    steps = np.diff(won.astype(int), axis=1, prepend=0, append=0)
    (rows, starts), (_, ends) = np.nonzero(steps > 0), np.nonzero(steps < 0)
    runs = shapely.box(xs[starts], ys[rows], xs[ends], ys[rows + 1])
    return [{"points": shapely.get_coordinates(run).tolist()} for run in runs]


def fuse_pixels(method: type, masks: list[np.ndarray]) -> np.ndarray:
    table = pd.DataFrame({"task": 0, "worker": range(len(masks)), "segmentation": masks})
    return method().fit_predict(table).iloc[0]


def _results(task: Json) -> list[Json]:
    return [result for annotation in task["annotations"] for result in annotation["result"]]


def _on_each_task(fuse: Callable[[Json], list[Json]], tasks: list[Json]) -> Results:
    """These sets have one label, so every fused region is written like the task's first."""
    fused = {}
    for task in tasks:
        like = _results(task)[0]
        fused[str(task["id"])] = [{**like, "value": {**like["value"], **value}} for value in fuse(task)]
    return fused


PEERS: dict[str, dict[str, Callable[[list[Json]], Results]]] = {
    "boxes": {"ensemble-boxes": partial(_on_each_task, _boxes)},
    "points": {"DBSCAN": partial(_on_each_task, _points)},
    "polygons": {
        method.__name__: partial(_on_each_task, partial(_polygons, method))
        for method in (SegmentationMajorityVote, SegmentationEM, SegmentationRASA)
    },
}

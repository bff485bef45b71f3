"""Boxes beside ensemble-boxes, and brush masks beside label-studio-sdk with crowd-kit."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from crowdkit.aggregation import SegmentationEM
from label_studio_sdk.converter import brush
from PIL import Image, ImageDraw, ImageFilter

from benchmarks.peers.shapes import Json, box_corners, fuse_corners, fuse_pixels
from benchmarks.speed.measure import Row, best_seconds
from crowd_consensus.structured import Auto
from crowd_consensus.structured.kind import Region
from crowd_consensus.structured.shapes.bitmaps import Bitmap
from crowd_consensus.structured.shapes.boxes import Box, BoxKind
from crowd_consensus.structured.shapes.masks import MaskKind
from ls_consensus.formats.rle import decode_rle

WIDTH, HEIGHT = 1920, 1080
ANNOTATORS = 5


def rows(data: Path) -> Iterator[Row]:
    real = json.loads(gzip.decompress((data / "structured/dev/boxes/tasks.json.gz").read_bytes()))
    random = np.random.default_rng(0)
    yield _boxes("boxes", real)
    yield _boxes("20 simulated scenes of 300 boxes", [_dense_scene(random, task) for task in range(20)])
    yield _masks([_brushed(random) for _ in range(3)])


def _boxes(work: str, tasks: list[Json]) -> Row:
    """Each side gets its input ready made. Our whole fit is timed, with skills and flags."""
    columns = list(
        zip(
            *(
                (task["id"], each["completed_by"], tuple(map(_region, each["result"])))
                for task in tasks
                for each in task["annotations"]
            ),
            strict=True,
        )
    )
    corners = list(map(box_corners, tasks))
    ours = best_seconds(lambda: Auto(kind=BoxKind()).fit(*columns), 7)
    return Row(
        work, "ensemble-boxes", ours, best_seconds(lambda: list(map(fuse_corners, corners)), 7), target=2
    )


def _masks(tasks: list[list[list[int]]]) -> Row:
    """From the run-length codes to the fused pixels."""

    def ours() -> None:
        masks = [Bitmap.of(decode_rle(bytes(rle), WIDTH, HEIGHT)) for task in tasks for rle in task]
        task, annotator = np.divmod(np.arange(len(masks)), ANNOTATORS)
        Auto(kind=MaskKind()).fit(task, annotator, [(Region(mask),) for mask in masks])

    def theirs() -> None:
        for task in tasks:
            opacities = (brush.decode_rle(rle).reshape(HEIGHT, WIDTH, 4)[..., 3] for rle in task)
            fuse_pixels(SegmentationEM, [opacity > 127 for opacity in opacities])

    work = f"{len(tasks)} simulated tasks of {ANNOTATORS} brush masks at {WIDTH}x{HEIGHT}"
    return Row(
        work, "label-studio-sdk and SegmentationEM", best_seconds(ours), best_seconds(theirs, 1), target=5
    )


def _region(result: Json) -> Region[Box]:
    return Region(Box(*(10 * result["value"][field] for field in Box._fields[:4])))


def _dense_scene(random: np.random.Generator, task: int) -> Json:
    truth = random.uniform([1, 1, 2, 2], [93, 93, 5, 5], (300, 4))
    annotations = []
    for annotator in range(ANNOTATORS):
        found = truth[random.random(len(truth)) < 0.9]
        boxes = (found + random.normal(0, 0.15, found.shape)).tolist()
        results = [{"value": dict(zip(Box._fields[:4], box, strict=True))} for box in boxes]
        annotations.append({"completed_by": annotator, "result": results})
    return {"id": task, "annotations": annotations}


def _brushed(random: np.random.Generator) -> list[list[int]]:
    """Each annotator's code for the same three broad strokes, with soft edges like the editor's."""
    strokes = random.uniform(100, [WIDTH - 100, HEIGHT - 100], (3, 2, 2))
    codes = []
    for _ in range(ANNOTATORS):
        canvas = Image.new("L", (WIDTH, HEIGHT))
        for stroke in random.normal(strokes, 12):
            ImageDraw.Draw(canvas).line(stroke.ravel().tolist(), fill=255, width=160)
        codes.append(brush.mask2rle(np.asarray(canvas.filter(ImageFilter.BoxBlur(0.5)))))
    return codes

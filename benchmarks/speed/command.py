"""`aggregate` and `--help` as whole processes."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.speed.measure import COMMAND, Row, process_cost
from crowd_consensus.simulation import classes

_LABELS = ("cat", "dog", "bird", "horse", "fish")
_OVERLAP = 5
_SCRIPT = Path(__file__).parents[1] / "peers/export_script.py"
_PEER = "json.load, pandas and crowd-kit"


def rows(data: Path) -> Iterator[Row]:
    yield Row("`--help`", "", process_cost([COMMAND, "--help"])[0], 0.3)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds, _ = process_cost(_aggregate(folder, n_tasks=100, n_annotators=8, shown="Text"))
        yield Row("`aggregate`, 100 tasks with text", "", seconds, 1.5)

        seconds, megabytes = process_cost(
            _aggregate(folder, n_tasks=200_000, n_annotators=2000, shown="Image")
        )
        script = [sys.executable, _SCRIPT, folder / "export.json", folder / "theirs.json"]
        their_seconds, their_megabytes = process_cost(script)
        yield Row("`aggregate`, 1M answers", _PEER, seconds, their_seconds, 2)
        yield Row("the same, peak memory", _PEER, megabytes, their_megabytes, 2, "MB")


def _aggregate(folder: Path, *, n_tasks: int, n_annotators: int, shown: str) -> list[object]:
    """Write an export of a simulated crowd, and return the command that aggregates it."""
    accuracy = np.random.default_rng(0).uniform(0.4, 0.95, n_annotators)
    crowd = classes.crowd(accuracy, n_tasks, n_classes=len(_LABELS), overlap=_OVERLAP)
    items = (
        classes.texts(crowd) if shown == "Text" else {task: f"/data/{task}.jpg" for task in range(n_tasks)}
    )
    annotations = list(
        map(_annotation, range(len(crowd.task)), crowd.annotator.tolist(), crowd.label.tolist())
    )
    tasks = [
        {
            "id": task + 1,
            "data": {"item": item},
            "annotations": annotations[task * _OVERLAP : (task + 1) * _OVERLAP],
        }
        for task, item in items.items()
    ]
    export, config = folder / "export.json", folder / "config.xml"
    export.write_bytes(msgspec.json.encode(tasks))
    options = "".join(f'<Choice value="{label}"/>' for label in _LABELS)
    control = f'<Choices name="label" toName="item">{options}</Choices>'
    config.write_text(f'<View><{shown} name="item" value="$item"/>{control}</View>')
    return [COMMAND, "aggregate", export, "--config", config, "--out", folder / "ours.json"]


def _annotation(number: int, annotator: int, label: int) -> dict[str, object]:
    result = {
        "id": f"r{number:09}",
        "from_name": "label",
        "to_name": "item",
        "type": "choices",
        "origin": "manual",
        "value": {"choices": [_LABELS[label]]},
    }
    return {
        "id": number + 1,
        "completed_by": annotator + 1,
        "result": [result],
        "was_cancelled": False,
        "ground_truth": False,
        "updated_at": "2026-01-01T10:00:00.123456Z",
        "lead_time": 3.5,
    }

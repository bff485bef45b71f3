"""Time and memory of `aggregate` on each input and output format, at a usual size and at ten times that.

    python -m benchmarks.formats

The crowd is simulated, and the method is majority vote, so that reading and writing dominate.
"""

import argparse
import gzip
import json
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from benchmarks.markdown import print_header, print_row
from benchmarks.speed.measure import COMMAND, process_cost
from ls_consensus.files.writing.outputs import write_whole
from ls_consensus.files.writing.sheets import sheet

Crowd: TypeAlias = list[list[str]]
"""By task and annotator."""

ANNOTATORS = 5
CLASSES = ("news", "sport", "science", "culture", "travel")
ACCURACY = 0.7
MOMENT = "2024-01-02T03:04:05.678901Z"
CONFIG = (
    '<View><Image name="image" value="$image"/><Choices name="label" toName="image">'
    + "".join(f'<Choice value="{name}"/>' for name in CLASSES)
    + "</Choices></View>"
)
OUTPUTS = ("out.json", "out.json.gz", "out.jsonl", "out.csv", "out.xlsx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=5000, help="the usual size")
    usual = parser.parse_args().tasks
    small, large = dict(_measure(usual)), dict(_measure(10 * usual))
    print_header(f"{ANNOTATORS} answers a task", f"{usual:,} tasks", f"{10 * usual:,} tasks")
    for name in small:
        print_row(name, small[name], large[name])


def _measure(n_tasks: int) -> Iterator[tuple[str, str]]:
    rng = random.Random(0)
    crowd = [
        [truth if rng.random() < ACCURACY else rng.choice(CLASSES) for _ in range(ANNOTATORS)]
        for truth in rng.choices(CLASSES, k=n_tasks)
    ]
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "config.xml").write_text(CONFIG)
        with_config = ("--config", folder / "config.xml")

        def cost(source: str, out: str, *flags: object) -> str:
            command = (COMMAND, "aggregate", folder / source, "--out", folder / out, "--method", "majority")
            seconds, megabytes = process_cost([*command, *flags], repeats=1)
            return f"{seconds:.1f} s, {megabytes:.0f} MB"

        for source, write in INPUTS.items():
            write(folder / source, crowd)
            yield f"from {source}", cost(source, OUTPUTS[0])
        for out in OUTPUTS:
            yield f"export.json and its config to {out}", cost("export.json", out, *with_config)


def _data(task: int) -> dict[str, str]:
    return {"image": f"https://example.com/{task}.jpg"}


def _annotation(task: int, annotator: int, label: str) -> dict[str, Any]:
    result = {"from_name": "label", "to_name": "image", "type": "choices", "value": {"choices": [label]}}
    times = {"created_at": MOMENT, "updated_at": MOMENT, "lead_time": 4.2}
    return {"id": task * ANNOTATORS + annotator, "completed_by": annotator + 1, "result": [result], **times}


def _tasks(crowd: Crowd, annotators: Sequence[int] = range(ANNOTATORS)) -> list[dict[str, Any]]:
    return [
        {
            "id": task,
            "data": _data(task),
            "annotations": [_annotation(task, who, labels[who]) for who in annotators],
        }
        for task, labels in enumerate(crowd, 1)
    ]


def _records(crowd: Crowd) -> list[dict[str, Any]]:
    return [
        {**_data(task), "id": task, "label": label, "annotator": who + 1}
        | {"annotation_id": task * ANNOTATORS + who, "updated_at": MOMENT, "lead_time": 4.2}
        for task, labels in enumerate(crowd, 1)
        for who, label in enumerate(labels)
    ]


def _write_table(path: Path, records: Sequence[dict[str, Any]]) -> None:
    write_whole(path, sheet([list(records[0]), *(list(each.values()) for each in records)], path.suffix[1:]))


def _write_long(path: Path, crowd: Crowd) -> None:
    rows = [
        {"task": each["id"], "worker": each["annotator"], "label": each["label"]} for each in _records(crowd)
    ]
    _write_table(path, rows)


def _write_wide(path: Path, crowd: Crowd) -> None:
    rows = [
        {"task": task} | {f"rater{who}": label for who, label in enumerate(labels)}
        for task, labels in enumerate(crowd, 1)
    ]
    _write_table(path, rows)


def _write_folder(path: Path, files: Sequence[Any]) -> None:
    path.mkdir()
    for number, content in enumerate(files, 1):
        (path / f"{number}.json").write_text(json.dumps(content))


INPUTS: dict[str, Callable[[Path, Crowd], object]] = {
    "export.json": lambda path, crowd: path.write_text(json.dumps(_tasks(crowd))),
    "export.json.gz": lambda path, crowd: path.write_bytes(
        gzip.compress(json.dumps(_tasks(crowd)).encode(), 6)
    ),
    "min.json": lambda path, crowd: path.write_text(json.dumps(_records(crowd))),
    "export.csv": lambda path, crowd: _write_table(path, _records(crowd)),
    "a file for each task": lambda path, crowd: _write_folder(path, _tasks(crowd)),
    "a file for each annotator": lambda path, crowd: _write_folder(
        path, [_tasks(crowd, [who]) for who in range(ANNOTATORS)]
    ),
    "long.csv": _write_long,
    "wide.csv": _write_wide,
    "long.xlsx": _write_long,
}

if __name__ == "__main__":
    main()

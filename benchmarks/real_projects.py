"""Imports real crowds into a real Label Studio, syncs, and scores the predictions read back from it.

python -m benchmarks.real_projects DATA_FOLDER
"""

import gzip
import json
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from benchmarks.speed.measure import COMMAND
from benchmarks.studio import environment, studio_and_settings
from tests.support.build import SENTIMENT, annotation, choice, task
from tests.support.studio import Studio, StudioProject


def main(data: Path) -> None:
    with studio_and_settings() as (studio, settings):
        os.environ.update(environment(settings))
        _polarity(studio, data / "classification/dev/polarity")
        _ner(studio, data / "structured")


def _polarity(studio: Studio, folder: Path) -> None:
    labels, items, truth = (
        pd.read_csv(folder / f"{name}.csv", dtype=str) for name in ("labels", "items", "truth")
    )
    names = dict(zip(sorted(labels.label.unique()), ("bad", "good"), strict=True))
    texts = dict(zip(items.task, items.text, strict=True))
    tasks = [
        task(
            name,
            *map(annotation, rows.worker, map(choice, rows.label.map(names))),
            data={"text": texts[name]},
        )
        for name, rows in labels.groupby("task")
    ]
    published = _sync(studio.create_project(SENTIMENT, tasks))
    given = {name: prediction["result"][0]["value"]["choices"][0] for name, prediction in published.items()}
    print(f"polarity: accuracy {(truth.task.map(given) == truth.label.map(names)).mean():.2%}\n")


def _ner(studio: Studio, structured: Path) -> None:
    folder = structured / "dev/ner"
    tasks = json.loads(gzip.decompress((folder / "tasks.json.gz").read_bytes()))
    published = _sync(studio.create_project((folder / "config.xml").read_text(), tasks))
    results = {str(name): prediction["result"] for name, prediction in published.items()}
    metric, value = runpy.run_path(str(structured / "score.py"))["score"](folder, results)
    print(f"ner: {metric} {value:.3f}")


def _sync(project: StudioProject) -> dict:
    """Every task gets a prediction, so that all of the truth is scored."""
    for occasion in ("first sync", "second sync"):
        started = time.perf_counter()
        subprocess.run([COMMAND, "sync", str(project.id), "--min-annotators", "1"], check=True)
        print(f"{occasion}: {time.perf_counter() - started:.1f} s", flush=True)
    return project.consensus()


if __name__ == "__main__":
    main(Path(sys.argv[1]))

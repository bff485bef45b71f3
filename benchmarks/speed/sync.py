"""Syncing 5,000 tasks with 5 simulated answers each, against a real Label Studio."""

import random
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.measure import COMMAND, Row
from benchmarks.studio import ANNOTATORS, CLASSES, environment, simulated_project, studio_and_settings
from ls_consensus.settings import Settings
from ls_consensus.studio.reading import TASK_FIELDS
from tests.support.build import choice
from tests.support.studio import StudioProject

_TASKS = 5000
_PAGE_SIZE = 1000
_MOST_WRITES = 50


def rows(data: Path) -> Iterator[Row]:
    with studio_and_settings() as (studio, settings):
        project, twin = simulated_project(studio, _TASKS), simulated_project(studio, _TASKS)
        first, _ = timed_sync(settings, project)
        yield Row(
            "first sync of 5,000 tasks x 5", "the bare API calls", first, bare_seconds(twin, project), 1 / 1.2
        )

        seconds, writes = timed_sync(settings, project)
        yield Row("sync with no change", "the first sync", seconds, first, 5)
        yield Row("its writes", "", writes, 0, unit="writes")

        chance = random.Random(0)
        for task in chance.sample(range(_TASKS), 10):
            project.annotate(task, chance.choice(ANNOTATORS), choice(chance.choice(CLASSES)))
        seconds, writes = timed_sync(settings, project)
        yield Row("sync after 10 new annotations", "the first sync", seconds, first, 3)
        yield Row("its writes", "", writes, _MOST_WRITES, unit="writes")


def timed_sync(settings: Settings, project: StudioProject) -> tuple[float, int]:
    """The seconds of the whole `sync` process, and how many predictions and tabs it wrote."""
    started = time.perf_counter()
    summary = subprocess.check_output(
        [COMMAND, "sync", str(project.id)], env=environment(settings), text=True
    )
    counts = re.findall(r"([\d,]+) (?:created|updated|withdrawn|removed)", summary)
    return time.perf_counter() - started, sum(int(count.replace(",", "")) for count in counts)


def bare_seconds(twin: StudioProject, synced: StudioProject) -> float:
    """Read the same fields of an equal project, and import the predictions that `synced` got."""
    predictions = [
        {"task": twin.task_ids[task], **{name: each[name] for name in ("result", "score", "model_version")}}
        for task, each in synced.consensus().items()
    ]
    started = time.perf_counter()
    for page in range(1, _TASKS // _PAGE_SIZE + 1):
        fields = {"fields": "all", "include": TASK_FIELDS, "resolve_uri": "false", "review": "true"}
        twin.studio.get("/api/tasks/", project=twin.id, page=page, page_size=_PAGE_SIZE, **fields)
    twin.studio.api("POST", f"/api/projects/{twin.id}/import/predictions", predictions)
    return time.perf_counter() - started

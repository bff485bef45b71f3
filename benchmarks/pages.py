"""How long the review pages take on a large simulated project.

python -m benchmarks.pages [TASKS [ANNOTATORS]]
"""

import re
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from statistics import median

from flask.testing import FlaskClient

from ls_consensus import pipeline
from ls_consensus.formats.config import parse_config
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import Annotation, Result, Task, User
from ls_consensus.options import Options
from ls_consensus.review.candidates import Candidate
from ls_consensus.review.snapshot import FILE_NAME
from ls_consensus.review.writing import write_snapshot
from ls_consensus.service import projects
from ls_consensus.service.decisions import DecisionLog
from ls_consensus.service.secrets import Secrets
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings
from ls_consensus.web.app import create_app

LIMIT_MS = 300
_LABELS = ("billing", "delivery", "product", "account", "other")
_CONFIG = f"""<View><Image name="scan" value="$scan"/><Choices name="topic" toName="scan">
{"".join(f'<Choice value="{label}"/>' for label in _LABELS)}</Choices></View>"""
_OVERLAP = 5
_NOVICE_SHARE = 0.2
_DECISIONS = 1000
_REPEATS = 5


def main(n_tasks: int = 200_000, n_annotators: int = 2000) -> int:
    with tempfile.TemporaryDirectory() as folder:
        # No page calls Label Studio. Its address is needed only for links.
        settings = Settings(url="http://127.0.0.1:8080", api_key="unused", home=Path(folder))
        store = Store(settings.home)
        _run(store, n_tasks, n_annotators)
        client = _logged_in(settings, store)
        print(f"{'page':<52}{'first':>9}{'median':>9}")
        slowest = 0.0
        for path in _paths(n_tasks):
            times = [_milliseconds(client, path) for _ in range(_REPEATS)]
            slowest = max(slowest, *times)
            print(f"{path:<52}{times[0]:>6.0f} ms{median(times):>6.0f} ms")
    print(f"The slowest load took {slowest:.0f} ms, against a limit of {LIMIT_MS} ms.")
    return int(slowest > LIMIT_MS)


def _run(store: Store, n_tasks: int, n_annotators: int) -> None:
    stored = projects.register(store, "1", {1: 1}, "Simulated crowd")
    users = {each: User(id=each, email=f"simulated-{each}@example.com") for each in range(n_annotators)}
    project = Project(stored.title, parse_config(_CONFIG), _tasks(n_tasks, n_annotators), dict(users.items()))
    outcome = pipeline.aggregate(project, keep_votes=True)
    started = time.perf_counter()
    write_snapshot(stored.folder(store), outcome, Options())
    seconds, size = time.perf_counter() - started, (stored.folder(store) / FILE_NAME).stat().st_size
    print(
        f"{n_tasks:,} tasks, {n_annotators:,} annotators: snapshot of {size / 1e6:.0f} MB in {seconds:.1f} s"
    )
    log = DecisionLog(store, stored)
    for task in outcome.tasks[:_DECISIONS]:
        log.adjudicate(task.id, [Candidate(task.result, "accepted", is_consensus=True)])


def _tasks(n_tasks: int, n_annotators: int) -> Iterator[Task]:
    random, start = Random(0), datetime(2025, 1, 1, tzinfo=UTC)
    for task_id in range(n_tasks):
        truth, annotations = random.choice(_LABELS), []
        for annotator in random.sample(range(n_annotators), _OVERLAP):
            care = 0.2 if annotator < _NOVICE_SHARE * n_annotators else 0.8
            value = {"choices": [truth if random.random() < care else random.choice(_LABELS)]}
            annotation = Annotation(
                completed_by=annotator,
                result=[Result(id="r1", from_name="topic", to_name="scan", type="choices", value=value)],
                updated_at=(start + timedelta(minutes=task_id)).isoformat(),
                lead_time=round(random.uniform(2, 30), 1),
            )
            annotations.append(annotation)
        yield Task(id=task_id, data={"scan": f"/data/upload/1/scan-{task_id}.png"}, annotations=annotations)


def _paths(n_tasks: int) -> list[str]:
    pages = (
        *("", "annotators", "annotators?page=1000000", "annotators?name=simulated-1", "annotators/0"),
        *("tasks", "tasks?page=1000000", "tasks?status=disputed", "tasks?overturned=topic"),
        *("tasks?control=topic&differs=0", f"tasks/{n_tasks - 1}", "next", "next?page=1000000"),
        *("decisions", "download", "runs", "options"),
    )
    return ["/", *(f"/projects/1/{page}" for page in pages)]


def _logged_in(settings: Settings, store: Store) -> FlaskClient:
    client = create_app(settings, store).test_client()
    (token,) = re.findall(r'name="csrf_token" value="([^"]+)"', client.get("/login").text)
    client.post("/login", data={"csrf_token": token, "password": Secrets.of(store).reviewer_password})
    return client


def _milliseconds(client: FlaskClient, path: str) -> float:
    started = time.perf_counter()
    with client.get(path) as response:
        if response.status_code != 200:
            raise SystemExit(f"{path} answered {response.status}.")
    return 1000 * (time.perf_counter() - started)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

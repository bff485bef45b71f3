"""The replies of `serve` during a large run, and its memory over many: `python -m benchmarks.service`"""

import argparse
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import requests

from benchmarks.markdown import print_header, print_row
from benchmarks.speed.measure import COMMAND
from benchmarks.studio import CONFIG, environment, simulated_project, studio_and_settings
from ls_consensus.demo.label_studio import free_port
from ls_consensus.service import projects
from ls_consensus.service.connecting import connect
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings
from tests.service.support import Backend, is_up, wait_for
from tests.support.studio import StudioProject

_PAUSE_SECONDS = 0.01


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=20_000, help="in the large run, with 5 answers each")
    parser.add_argument("--runs", type=int, default=200, help="over which memory is watched")
    arguments = parser.parse_args()
    with studio_and_settings() as (studio, settings), _serving(settings) as (pid, backend):
        large, small = simulated_project(studio, arguments.tasks), simulated_project(studio, 100)
        for project in (large, small):
            connect(settings, project.id, backend.url)
        print_header("call", "calls", "median", "99th percentile", "slowest")
        for call, seconds in reply_seconds(backend, large, small).items():
            figures = (f"{1000 * each:.0f} ms" for each in np.percentile(seconds, [50, 99, 100]))
            print_row(f"`{call}`", f"{len(seconds):,}", *figures)
        sizes = list(megabytes_after_each_run(backend, pid, small, arguments.runs))
        marks = sorted({0, len(sizes) // 2, len(sizes) - 1})
        print(
            "\nMemory of the service:", ", ".join(f"{sizes[run]:.1f} MB after run {run + 1}" for run in marks)
        )


def reply_seconds(backend: Backend, large: StudioProject, called: StudioProject) -> dict[str, list[float]]:
    """Call each route in turn for as long as the first sync of `large` takes."""
    uid = f"{called.id}.{projects.get(backend.store, called.id).members[called.id]}"
    task = called.tasks()[0]
    bodies = {
        "/health": None,
        "/setup": {"project": uid, "schema": CONFIG, "extra_params": None},
        "/webhook": {"action": "ANNOTATION_CREATED", "project": called.settings(), "task": task},
        "/predict": {"tasks": [task], "project": uid, "label_config": CONFIG},
    }
    seconds = defaultdict(list)
    _start_training(backend, large)
    while not any(run.finished_at for run in backend.history(large.id)):
        for path, body in bodies.items():
            started = time.perf_counter()
            _call(backend, path, body)
            seconds[path].append(time.perf_counter() - started)
            time.sleep(_PAUSE_SECONDS)
    if error := backend.history(large.id)[0].error:
        raise SystemExit(error)
    return seconds


def megabytes_after_each_run(
    backend: Backend, pid: int, project: StudioProject, n_runs: int
) -> Iterator[float]:
    for _ in range(n_runs):
        _start_training(backend, project)
        backend.settle(project.id)
        yield int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def _start_training(backend: Backend, project: StudioProject) -> None:
    _call(backend, "/webhook", {"action": "START_TRAINING", "project": {"id": project.id}})


def _call(backend: Backend, path: str, body: object) -> None:
    method, login = "POST" if body else "GET", ("consensus", backend.password)
    requests.request(method, backend.url + path, json=body, auth=login).raise_for_status()


@contextmanager
def _serving(settings: Settings) -> Iterator[tuple[int, Backend]]:
    port, quiet = free_port(), subprocess.DEVNULL
    command, url = [COMMAND, "serve", "--port", str(port)], f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, env=environment(settings), stdout=quiet, stderr=quiet) as process:
        try:
            wait_for(lambda: is_up(url))
            yield process.pid, Backend(url, Store(settings.home))
        finally:
            process.terminate()


if __name__ == "__main__":
    main()

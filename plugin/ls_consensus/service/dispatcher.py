"""Puts scheduled runs into the queue, and starts a process for each run that is due."""

import logging
import subprocess
import threading
import time

from ls_consensus import schedule
from ls_consensus.options import Options
from ls_consensus.printing import printable
from ls_consensus.service import locks, projects, queue, runs, worker
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.queue import Trigger
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings

_log = logging.getLogger(__name__)

# Runs mostly wait for Label Studio. With several, one that hangs does not hold up the others.
_RUNS_AT_ONCE = 4
_TICK_SECONDS = 0.2
_SECONDS_AFTER_A_FAULT = 5
_STOP_SECONDS = 5


class Dispatcher(threading.Thread):
    def __init__(self, settings: Settings, store: Store) -> None:
        super().__init__(name="dispatcher", daemon=True)
        self._settings = settings
        self._store = store
        self._default_schedule = Options.from_layers(settings.options).schedule
        self._workers: dict[int, tuple[StoredProject, subprocess.Popen[bytes], float]] = {}
        """By serial: the project, its process, and when that started."""
        self._stopping = threading.Event()

    def run(self) -> None:
        while not self._stopping.wait(_TICK_SECONDS):
            try:
                self._tick()
            except Exception:
                _log.exception("The queue could not be served. It is tried again shortly.")
                self._stopping.wait(_SECONDS_AFTER_A_FAULT)

    def stop(self) -> None:
        """End the runs under way. They return to the queue, for the next start."""
        self._stopping.set()
        self.join()
        processes = [process for _, process, _ in self._workers.values()]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + _STOP_SECONDS
        for process in processes:
            try:
                process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def _tick(self) -> None:
        known = {project.serial: project for project in projects.listed(self._store)}
        for serial, (project, process, started_at) in list(self._workers.items()):
            if process.poll() is not None:
                del self._workers[serial]
                self._account_for(project, process.returncode, started_at)
        for serial in runs.unfinished(self._store):
            if serial in known and serial not in self._workers:
                self._close_if_killed(known[serial])
        for project in known.values():
            self._keep_schedule(project)
        for serial in queue.due(self._store):
            can_start = serial in known and serial not in self._workers and len(self._workers) < _RUNS_AT_ONCE
            if can_start and not locks.is_held(self._store, known[serial].members):
                started_at = time.time()
                self._workers[serial] = known[serial], worker.start(self._settings, known[serial]), started_at

    def _keep_schedule(self, project: StoredProject) -> None:
        """A time that passed while the service was down gives one run, however long that was."""
        current = str(project.options.get("schedule", self._default_schedule))
        at = projects.next_scheduled(project, current)
        if at is not None and at <= time.time():
            queue.request_run(self._store, project, Trigger.SCHEDULE)
            at = schedule.next_time(current, time.time())
        if at != project.scheduled_at:
            projects.set_scheduled(self._store, project, current if at else "", at)

    def _close_if_killed(self, project: StoredProject) -> None:
        with locks.trying(self._store, project.members) as is_ours:
            if is_ours:
                runs.close_abandoned(self._store, project)

    def _account_for(self, project: StoredProject, status: int, started_at: float) -> None:
        self._close_if_killed(project)
        run = runs.latest(self._store, project)
        if run and run.started_at >= started_at:
            if run.error:
                _log.error("Could not sync %s (%s): %s", project.label, run.trigger, printable(run.error))
            elif run.summary:
                _log.info("Synced %s (%s): %s", project.label, run.trigger, "; ".join(run.summary.written))
        elif status:
            # Left in the queue, it would be started again at every tick.
            with locks.trying(self._store, project.members) as is_ours:
                if is_ours:
                    error = f"The run's process ended with status {status} before it began. See the log."
                    runs.Recorder(self._store, project).finish(None, error)

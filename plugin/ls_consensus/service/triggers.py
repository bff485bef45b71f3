"""What each call from Label Studio means for the queue. A call is only ever a hint to read again."""

import time
from typing import Any

from ls_consensus.service import extra_params, projects, queue, runs
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.queue import Trigger
from ls_consensus.service.store import Store

# In multiples of the debounce: how long steady work can put a run off, and how close together the runs can
# be that calls without credentials, or annotators opening tasks, give rise to.
_PATIENCE = 12


class Triggers:
    def __init__(self, store: Store, debounce: float) -> None:
        self._store = store
        self._debounce = debounce

    def set_up(self, project_id: int, created: int, params: Any) -> None:
        """Label Studio does this before every other call, and on each visit to the project."""
        members = {project_id: created}
        project = projects.find(self._store, project_id)
        if not (project and project.is_same_as(members) and project.is_connected):
            project = connect_member(self._store, project_id, created)
        if extra_params.apply(self._store, project, project_id, params) and runs.latest(self._store, project):
            queue.request_run(self._store, project, Trigger.OPTIONS, quiet=self._debounce)

    def start_training(self, project: StoredProject) -> None:
        queue.request_run(self._store, project, Trigger.START_TRAINING)

    def retrieve(self, project: StoredProject, n_tasks: int | None) -> None:
        """Retrieving for one task looks the same as opening that task, which annotators do all day."""
        if n_tasks == 1:
            self._request_rarely(project, Trigger.RETRIEVE)
        else:
            queue.request_run(self._store, project, Trigger.RETRIEVE)

    def event(self, project: StoredProject, *, is_signed: bool) -> None:
        if not project.is_connected:
            return
        if is_signed:
            patience = _PATIENCE * self._debounce
            queue.request_run(self._store, project, Trigger.EVENT, quiet=self._debounce, at_most=patience)
        else:
            self._request_rarely(project, Trigger.EVENT)

    def _request_rarely(self, project: StoredProject, trigger: Trigger) -> None:
        patience = _PATIENCE * self._debounce
        rest = min(runs.last_start(self._store, project) + patience - time.time(), patience)
        queue.request_run(self._store, project, trigger, quiet=max(self._debounce, rest), at_most=patience)


def connect_member(store: Store, project_id: int, created: int, title: str = "") -> StoredProject:
    """Mark a project as connected, and its group if it has one. Returns the one that is synced."""
    own = projects.register(store, str(project_id), {project_id: created}, title)
    projects.set_connected(store, own)
    synced = projects.get(store, project_id)
    if not synced.is_same_as(own.members):
        return own
    projects.set_connected(store, synced)
    return synced

"""One sync of a project or a group: read, aggregate, publish."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from ls_consensus.errors import ConsensusError
from ls_consensus.pipeline import Outcome
from ls_consensus.pipeline.summary import Summary
from ls_consensus.progress import Progress, silent
from ls_consensus.service import live, locks, projects, queue, runs
from ls_consensus.service.finding import Finder, Found
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.queue import Trigger
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings
from ls_consensus.studio import publishing
from ls_consensus.studio.backend import read_backends
from ls_consensus.studio.client import Client
from ls_consensus.studio.predictions import WRITING
from ls_consensus.studio.reading import ProjectInfo

# Label Studio imports about 1,000 predictions a second. This allows for a server five times as slow.
_SECONDS_PER_WRITE = 0.005
_LONGEST_IMPORT_SECONDS = 60
_DISCONNECTED = (
    "The backend is no longer on the project's Model page, so nothing was synced and the service leaves the "
    "project alone. To resume, run `ls-consensus connect`."
)


def sync_project(
    settings: Settings,
    key: str | int,
    flags: Mapping[str, Any] | None = None,
    *,
    dry_run: bool = False,
    in_full: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Sync the project with this id, or the group with this name. Waits if another run of it is under way."""
    finder = Finder(settings, flags or {}, in_full=in_full)
    if dry_run:
        return _publish(finder.client, finder.find_only(key, progress), progress, dry_run=True)
    store = Store(settings.home)
    known, project_ids = live.look_up(store, key)
    with locks.holding(store, project_ids, progress), store.kept_open():
        try:
            infos = live.read_infos(finder.client, project_ids)
            project = live.adopt(store, finder.client, known, infos)
        except ConsensusError as error:
            if known:
                runs.Recorder(store, known, Trigger.COMMAND).finish(None, str(error))
            raise
        with runs.Recorder(store, project, Trigger.COMMAND) as run:
            return _run(finder, store, project, infos, run, progress)


def sync_queued(settings: Settings, store: Store, project: StoredProject) -> None:
    """Carry out the project's queued run, unless another process gets to it first."""
    with locks.holding(store, project.members):
        current = projects.find(store, project.key)
        if not current or (current.serial, current.members) != (project.serial, project.members):
            return
        if queue.due_at(store, current) is None:
            return
        with runs.Recorder(store, current) as run:
            finder = Finder(settings, {})
            infos = live.read_infos(finder.client, current.members)
            live.check_same(current, finder.client, infos)
            if run.trigger in (Trigger.EVENT, Trigger.SCHEDULE) and _has_lost_backend(finder.client, current):
                projects.set_disconnected(store, current)
                run.give_up(_DISCONNECTED)
            else:
                _run(finder, store, live.adopt(store, finder.client, current, infos), infos, run, silent)


def read_outcome(
    settings: Settings, key: str | int, flags: Mapping[str, Any] | None = None, progress: Progress = silent
) -> Outcome:
    """The consensus as a sync would find it now. Nothing is written, here or in Label Studio."""
    return Finder(settings, flags or {}).find_only(key, progress).outcome


def register_live(settings: Settings, name: str, project_ids: Sequence[int]) -> StoredProject:
    """Define a group, or change its members. It is connected if one of them is."""
    members = live.members_of(live.read_infos(Client.from_settings(settings), project_ids))
    store = Store(settings.home)
    with locks.holding(store, members):
        known = [projects.find(store, member) for member in members]
        group = projects.register(store, name, members, name)
        if any(each and each.is_connected and each.is_same_as(members) for each in known):
            projects.set_connected(store, group)
    return projects.get(store, name)


def unpublish(settings: Settings, key: str | int) -> list[str]:
    """Remove all that we wrote into a project, or into the members of the group with this name."""
    client, store = Client.from_settings(settings), Store(settings.home)
    known, project_ids = live.look_up(store, key)
    if str(key).isdecimal():
        project_ids = [int(key)]
    with locks.holding(store, project_ids):
        lines = [publishing.unpublish(client, project_id) for project_id in project_ids]
    if known and known.is_connected:
        lines.append(
            f"It is still connected, so `serve` publishes again. See `ls-consensus disconnect {key}`."
        )
    return lines


def _run(
    finder: Finder,
    store: Store,
    project: StoredProject,
    infos: Sequence[ProjectInfo],
    run: runs.Recorder,
    shown: Progress,
) -> Summary:
    progress = run.reporting(shown)
    _let_writes_land(run.previous, progress)
    run.summary = _publish(finder.client, finder.find_and_keep(store, project, infos, progress), progress)
    return run.summary


def _publish(client: Client, found: Found, progress: Progress, *, dry_run: bool = False) -> Summary:
    summary, outcomes = Summary.of(found.outcome), found.outcome_by_member()
    notes = list(summary.notes)
    for member in found.members:
        info = member.info
        published = publishing.publish(
            client, info, outcomes[info.id], member.held, found.options, dry_run=dry_run, progress=progress
        )
        place = f"project {info.id}: " if found.merged else ""
        summary.written += [place + line for line in published.written]
        summary.failed += [place + line for line in published.failed]
        notes += [place + line for line in published.notes]
    summary.notes = [*notes, found.stored.mistake] if found.stored and found.stored.mistake else notes
    return summary


def _let_writes_land(previous: runs.Run | None, progress: Progress) -> None:
    """Label Studio finishes an import whose sender was killed. Until it has, we would send it again."""
    if previous and previous.error == runs.INTERRUPTED and previous.stage == WRITING:
        needed = min(
            1 + _SECONDS_PER_WRITE * ((previous.total or 0) - previous.done), _LONGEST_IMPORT_SECONDS
        )
        waited = max(time.time() - previous.reported_at, 0)
        progress("Waiting for Label Studio")
        time.sleep(max(needed - waited, 0))


def _has_lost_backend(client: Client, project: StoredProject) -> bool:
    """Label Studio tells nobody when a backend is deleted, and its webhook goes on firing."""
    if not project.is_connected:
        return False
    return not any(
        backend.may_be_ours for member in project.members for backend in read_backends(client, member)
    )

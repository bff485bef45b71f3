"""One sync of a project or a group: read, aggregate, publish."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from ls_consensus import pipeline
from ls_consensus.errors import ConsensusError
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import Prediction
from ls_consensus.merging import Merged, merge
from ls_consensus.options import Options
from ls_consensus.pipeline import Outcome
from ls_consensus.pipeline.summary import Summary
from ls_consensus.progress import Progress, silent
from ls_consensus.review.decisions import DecisionLog
from ls_consensus.review.writing import write_snapshot
from ls_consensus.service import live, local_copy, locks, projects, queue, runs
from ls_consensus.service.local_copy import LocalCopy
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.queue import Trigger
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings
from ls_consensus.studio import publishing
from ls_consensus.studio.backend import read_backends
from ls_consensus.studio.client import Client
from ls_consensus.studio.predictions import WRITING
from ls_consensus.studio.reading import ProjectInfo, read_predictions, read_project

# Label Studio imports about 1,000 predictions a second. This allows for a server five times as slow.
_SECONDS_PER_WRITE = 0.005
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
    sync = _Sync(settings, flags or {}, progress, in_full)
    if dry_run:
        return sync.publish(sync.read_only(key), dry_run=True)
    store = Store(settings.home)
    known, project_ids = live.look_up(store, key)
    with locks.holding(store, project_ids, progress), store.kept_open():
        try:
            infos = live.read_infos(sync.client, project_ids)
            project = live.adopt(store, sync.client, known, infos)
        except ConsensusError as error:
            if known:
                runs.Recorder(store, known, Trigger.COMMAND).finish(None, str(error))
            raise
        with runs.Recorder(store, project, Trigger.COMMAND) as run:
            run.summary = sync.run(store, project, infos, run)
            return run.summary


def sync_queued(settings: Settings, store: Store, project: StoredProject) -> None:
    """Carry out the project's queued run, unless another process gets to it first."""
    with locks.holding(store, project.members):
        current = projects.find(store, project.key)
        if not current or current.serial != project.serial or queue.due_at(store, current) is None:
            return
        with runs.Recorder(store, current) as run:
            sync = _Sync(settings)
            infos = live.read_infos(sync.client, current.members)
            live.check_same(current, sync.client, infos)
            if run.trigger in (Trigger.EVENT, Trigger.SCHEDULE) and _has_lost_backend(sync.client, current):
                projects.set_disconnected(store, current)
                run.give_up(_DISCONNECTED)
            else:
                run.summary = sync.run(store, live.adopt(store, sync.client, current, infos), infos, run)


def read_outcome(
    settings: Settings, key: str | int, flags: Mapping[str, Any] | None = None, progress: Progress = silent
) -> Outcome:
    """The consensus as a sync would find it now. Nothing is written, here or in Label Studio."""
    return _Sync(settings, flags or {}, progress).read_only(key).outcome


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


@dataclass(frozen=True)
class _Found:
    """What reading and aggregating gave."""

    infos: Sequence[ProjectInfo]
    held: Mapping[int, Sequence[Prediction]]
    """By project id, the predictions that Label Studio holds."""
    options: Options
    outcome: Outcome
    merged: Merged[int] | None
    mistake: str


@dataclass
class _Sync:
    settings: Settings
    flags: Mapping[str, Any] = field(default_factory=dict)
    progress: Progress = silent
    in_full: bool = False

    def __post_init__(self) -> None:
        # A wrong option is reported before anything is asked or stored.
        Options.from_layers(self.settings.options, self.flags)
        self.client = Client.from_settings(self.settings)

    def run(
        self, store: Store, project: StoredProject, infos: Sequence[ProjectInfo], run: runs.Recorder
    ) -> Summary:
        self.progress = run.reporting(self.progress)
        self._let_writes_land(run.previous)
        found = self._find(store, project, infos, keeps=True)
        return self.publish(found, dry_run=False)

    def read_only(self, key: str | int) -> _Found:
        store = Store.if_exists(self.settings.home)
        known, project_ids = live.look_up(store, key)
        infos = live.read_infos(self.client, project_ids)
        if known and known.is_group:
            live.check_same(known, self.client, infos)
        is_known = known and known.is_same_as(live.members_of(infos))
        return self._find(store, known if is_known else None, infos, keeps=False)

    def publish(self, found: _Found, *, dry_run: bool) -> Summary:
        summary = Summary.of(found.outcome)
        parts = found.merged.split(found.outcome) if found.merged else {found.infos[0].id: found.outcome}
        for info in found.infos:
            published = publishing.publish(
                self.client,
                info,
                parts[info.id],
                found.held[info.id],
                found.options,
                dry_run=dry_run,
                progress=self.progress,
            )
            place = f"project {info.id}: " if found.merged else ""
            summary.written += [place + line for line in published.written]
            summary.failed += [place + line for line in published.failed]
            summary.notes = [*summary.notes, *(place + line for line in published.notes)]
        if found.mistake:
            summary.notes = [*summary.notes, found.mistake]
        return summary

    def _find(
        self, store: Store | None, project: StoredProject | None, infos: Sequence[ProjectInfo], *, keeps: bool
    ) -> _Found:
        """With `keeps`, the local copy is updated and the outcome is kept for the review pages."""
        options = Options.from_layers(self.settings.options, project.options if project else {}, self.flags)
        held: dict[int, list[Prediction]] = {}
        members: dict[int, Project] = {}
        with ExitStack() as databases:
            for info in infos:
                path = project.folder(store) / f"tasks-{info.id}.sqlite3" if store and project else None
                database = local_copy.opened(path) if keeps and path else local_copy.scratch(path)
                copy = LocalCopy(databases.enter_context(database), self.client, info)
                copy.refresh(self.progress, in_full=self.in_full)
                held[info.id] = read_predictions(self.client, info.id)
                members[info.id] = read_project(self.client, info, copy.tasks(), held[info.id])
            merged = (
                merge(members, options, title=f"Group {project.key}")
                if project and project.is_group
                else None
            )
            whole = merged.project if merged else members[infos[0].id]
            decisions = DecisionLog(store, project).load() if store and project else None
            folder = project.folder(store) if store and project and keeps else None
            memory = folder and folder / "similarities"
            outcome = pipeline.aggregate(
                whole, options, decisions, self.progress, keep_votes=keeps, memory=memory
            )
        if folder:
            self.progress("Preparing the review pages")
            write_snapshot(folder, outcome, options, merged.places if merged else None)
        return _Found(infos, held, options, outcome, merged, project.mistake if project else "")

    def _let_writes_land(self, previous: runs.Run | None) -> None:
        """Label Studio finishes an import whose sender was killed. Until it has, we would send it again."""
        if previous and previous.error == runs.INTERRUPTED and previous.stage == WRITING:
            needed = 1 + _SECONDS_PER_WRITE * ((previous.total or 0) - previous.done)
            waited = max(time.time() - previous.reported_at, 0)
            self.progress("Waiting for Label Studio")
            time.sleep(max(min(needed, self.settings.timeout) - waited, 0))


def _has_lost_backend(client: Client, project: StoredProject) -> bool:
    """Label Studio tells nobody when a backend is deleted, and its webhook goes on firing."""
    if not project.is_connected:
        return False
    return not any(
        backend.may_be_ours for member in project.members for backend in read_backends(client, member)
    )

"""Reads a live project or group and finds its consensus, with the stored options and decisions."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from ls_consensus import pipeline
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import Prediction
from ls_consensus.merging import Merged, merge
from ls_consensus.options import Options
from ls_consensus.pipeline import Outcome
from ls_consensus.pipeline.decisions import Decisions
from ls_consensus.progress import Progress
from ls_consensus.review.writing import write_snapshot
from ls_consensus.service import live, local_copy
from ls_consensus.service.decisions import DecisionLog
from ls_consensus.service.local_copy import LocalCopy
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings
from ls_consensus.studio.client import Client
from ls_consensus.studio.reading import ProjectInfo, read_predictions, read_project


@dataclass(frozen=True)
class Member:
    info: ProjectInfo
    project: Project
    held: Sequence[Prediction]
    """The predictions that Label Studio holds."""


@dataclass(frozen=True)
class Found:
    stored: StoredProject | None
    members: Sequence[Member]
    options: Options
    outcome: Outcome
    merged: Merged[int] | None
    """None unless it is a group."""

    def outcome_by_member(self) -> Mapping[int, Outcome]:
        return self.merged.split(self.outcome) if self.merged else {self.members[0].info.id: self.outcome}


class Finder:
    def __init__(self, settings: Settings, flags: Mapping[str, Any], *, in_full: bool = False) -> None:
        self._settings, self._flags, self._in_full = settings, flags, in_full
        # A wrong option is reported before anything is asked or stored.
        self._options(None)
        self.client = Client.from_settings(settings)

    def find_and_keep(
        self, store: Store, stored: StoredProject, infos: Sequence[ProjectInfo], progress: Progress
    ) -> Found:
        """Also updates the local copy and the review pages. The caller holds the project's lock."""
        options, folder = self._options(stored), stored.folder(store)
        with ExitStack() as stack:
            copies = [stack.enter_context(local_copy.opened(_copy_path(folder, info))) for info in infos]
            members = self._read(infos, copies, progress)
            whole, merged = _as_one(members, stored, options)
            decisions = _decisions(store, stored, merged)
            outcome = pipeline.aggregate(
                whole, options, decisions, progress, keep_votes=True, memory=folder / "similarities"
            )
        progress("Preparing the review pages")
        write_snapshot(folder, outcome, options, merged.places if merged else None)
        return Found(stored, members, options, outcome, merged)

    def find_only(self, key: str | int, progress: Progress) -> Found:
        """Writes nothing, and needs no store."""
        store = Store.if_exists(self._settings.home)
        stored, project_ids = live.look_up(store, key)
        infos = live.read_infos(self.client, project_ids)
        if stored and stored.is_group:
            live.check_same(stored, self.client, infos)
        if stored and not stored.is_same_as(live.members_of(infos)):
            stored = None
        folder = stored.folder(store) if store and stored else None
        options = self._options(stored)
        with ExitStack() as stack:
            paths = [folder and _copy_path(folder, info) for info in infos]
            members = self._read(
                infos, [stack.enter_context(local_copy.scratch(path)) for path in paths], progress
            )
            whole, merged = _as_one(members, stored, options)
            decisions = _decisions(store, stored, merged) if store and stored else None
            return Found(
                stored, members, options, pipeline.aggregate(whole, options, decisions, progress), merged
            )

    def _options(self, stored: StoredProject | None) -> Options:
        return Options.from_layers(self._settings.options, stored.options if stored else {}, self._flags)

    def _read(
        self, infos: Sequence[ProjectInfo], databases: Sequence[Connection], progress: Progress
    ) -> list[Member]:
        members = []
        for info, database in zip(infos, databases, strict=True):
            copy = LocalCopy(database, self.client, info)
            copy.refresh(progress, in_full=self._in_full)
            held = read_predictions(self.client, info.id)
            members.append(Member(info, read_project(self.client, info, copy.tasks(), held), held))
        return members


def _as_one(
    members: Sequence[Member], stored: StoredProject | None, options: Options
) -> tuple[Project, Merged[int] | None]:
    if not (stored and stored.is_group):
        return members[0].project, None
    merged = merge(
        {member.info.id: member.project for member in members}, options, title=f"Group {stored.key}"
    )
    return merged.project, merged


def _decisions(store: Store, stored: StoredProject, merged: Merged[int] | None) -> Decisions:
    decisions = DecisionLog(store, stored).load()
    return merged.extend(decisions) if merged else decisions


def _copy_path(folder: Path, info: ProjectInfo) -> Path:
    return folder / f"tasks-{info.id}.sqlite3"

"""Matches what the store knows with the projects that Label Studio has now."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.service import projects
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.store import Store
from ls_consensus.settings import PREFIX
from ls_consensus.studio.client import Client
from ls_consensus.studio.reading import ProjectInfo, read_info


def look_up(store: Store | None, key: str | int) -> tuple[StoredProject | None, list[int]]:
    """What is stored under an id or a group's name, if anything, and the ids of its projects."""
    key = str(key)
    if key.isdecimal():
        known = projects.find(store, int(key)) if store else None
        return known, list(known.members) if known else [int(key)]
    if known := (projects.find(store, key) if store else None):
        return known, list(known.members)
    raise SettingError(
        f"There is no group {key!r}. Give a project's id, or see the groups with `ls-consensus status`."
    )


def read_infos(client: Client, project_ids: Iterable[int]) -> list[ProjectInfo]:
    return [read_info(client, project_id) for project_id in project_ids]


def members_of(infos: Sequence[ProjectInfo]) -> Mapping[int, int]:
    return {info.id: int(datetime.fromisoformat(info.created_at).timestamp()) for info in infos}


def adopt(
    store: Store, client: Client, known: StoredProject | None, infos: Sequence[ProjectInfo]
) -> StoredProject:
    """The stored project for what the operator named. Another project under a known id starts afresh."""
    if known and known.is_group:
        check_same(known, client, infos)
        return projects.get(store, known.key)
    (info,) = infos
    return projects.register(store, str(info.id), members_of(infos), info.title or "")


def check_same(project: StoredProject, client: Client, infos: Sequence[ProjectInfo]) -> None:
    if project.is_same_as(members_of(infos)):
        return
    take_on = "define the group again" if project.is_group else f"run `ls-consensus sync {project.key}`"
    raise ConsensusError(
        f"{client.url} is not the Label Studio in which {project.label} was connected: it has other projects "
        f"under the same ids. Nothing was written, and the decisions are kept. Check LABEL_STUDIO_URL, give "
        f"each Label Studio its own {PREFIX}HOME, or {take_on} to start afresh with this one."
    )

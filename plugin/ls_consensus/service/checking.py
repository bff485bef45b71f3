"""Tests the way to Label Studio and the way back, and names the remedy for what is wrong."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

import msgspec
from msgspec import Struct

from ls_consensus.errors import ConsensusError
from ls_consensus.formats.tasks import CONSENSUS_VERSION
from ls_consensus.printing import counted
from ls_consensus.service import live, projects, remedies
from ls_consensus.service.connecting import checked_url, find_ours, shadowing
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings
from ls_consensus.studio import backend as studio
from ls_consensus.studio.backend import Backend
from ls_consensus.studio.client import Client, UnansweredError
from ls_consensus.studio.publishing import would_prefill
from ls_consensus.studio.reading import ProjectInfo, read_info, read_page, task_filter


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


class Check(NamedTuple):
    verdict: Verdict
    text: str


class _Listed(Struct):
    id: int


class _Projects(Struct):
    results: list[_Listed]


class _Claims(Struct):
    token_type: str


def check(settings: Settings, keys: Sequence[str], backend_url: str | None = None) -> Iterator[Check]:
    """With no keys, check the projects that the store knows, or else Label Studio's newest."""
    client, store = Client.from_settings(settings), Store.if_exists(settings.home)
    backend_url = backend_url and checked_url(backend_url)
    try:
        newest = client.get("/api/projects/", _Projects, page_size=1, include="id").results
    except ConsensusError as error:
        yield Check(Verdict.PROBLEM, _explain_failure(error, settings))
        return
    yield Check(Verdict.OK, f"Label Studio at {client.url} accepts the token.")
    stored = [project.key for project in projects.listed(store)] if store else []
    chosen = keys or stored or [str(project.id) for project in newest]
    if not chosen:
        yield Check(Verdict.NOTE, "It has no project yet, and can only call us on behalf of one.")
    for key in chosen:
        try:
            known, project_ids = live.look_up(store, key)
            for project_id in project_ids:
                info = read_info(client, project_id)
                for verdict, text in _check_project(settings, client, info, known, backend_url):
                    yield Check(verdict, f"Project {project_id}: {text}")
        except ConsensusError as error:
            yield Check(Verdict.PROBLEM, str(error))


def _explain_failure(error: ConsensusError, settings: Settings) -> str:
    if isinstance(error, UnansweredError) and remedies.is_loopback(settings.url):
        return (
            f"{error} Inside a container, localhost is that container: use the name of Label Studio's own, "
            "or host.docker.internal."
        )
    with suppress(ValueError, IndexError, msgspec.DecodeError):
        claims = base64.urlsafe_b64decode(settings.api_key.split(".")[1] + "==")
        if msgspec.json.decode(claims, type=_Claims).token_type == "access":
            return f"{error} This one is the five-minute access token that such a token is exchanged for."
    return str(error)


def _check_project(
    settings: Settings,
    client: Client,
    info: ProjectInfo,
    known: StoredProject | None,
    backend_url: str | None,
) -> Iterator[Check]:
    if known:
        live.check_same(known, client, [info])
    backends = studio.read_backends(client, info.id)
    ours = find_ours(
        [backend for backend in backends if backend.is_ours or not backend.is_connected], backend_url
    )
    url = backend_url or (ours.url.rstrip("/") if ours else checked_url(settings.backend_url))
    if refusal := studio.probe_backend(client, info.id, url):
        # Those who sync from cron need no way back.
        verdict = Verdict.PROBLEM if ours or backend_url else Verdict.NOTE
        yield Check(verdict, remedies.for_refusal(refusal, url))
    else:
        yield Check(Verdict.OK, f"Label Studio reaches the service at {url}.")
        yield from _check_connection(client, info, ours, url)
    if ours and (shadow := shadowing(backends)):
        yield Check(Verdict.PROBLEM if backends[0].is_ours else Verdict.NOTE, shadow)
    if known and known.mistake:
        yield Check(Verdict.PROBLEM, known.mistake)
    if not (known and known.is_group):
        yield _check_overlap(client, info)
    yield _check_prefill(client, info)


def _check_connection(client: Client, info: ProjectInfo, ours: Backend | None, url: str) -> Iterator[Check]:
    connect = f"Run `ls-consensus connect {info.id} --backend-url {url}`"
    if ours is None:
        yield Check(Verdict.NOTE, f"the backend is not connected. {connect}.")
    elif ours.is_connected:
        yield Check(Verdict.OK, "the backend is connected.")
    else:
        cause = "has a wrong password" if "401" in (ours.error_message or "") else f"fails at {ours.url}"
        yield Check(Verdict.PROBLEM, f"the backend {cause}. {connect}.")
    active = [webhook for webhook in studio.read_webhooks(client, info.id, url) if webhook.is_active]
    if studio.are_webhooks_blocked(client, info.id, url):
        yield Check(Verdict.PROBLEM, remedies.for_blocked_events(url))
    elif ours and not active:
        yield Check(Verdict.PROBLEM, f"no webhook reports new annotations. {connect}.")
    elif ours and not any(studio.TOKEN_HEADER in webhook.headers for webhook in active):
        yield Check(Verdict.NOTE, f"the webhook has no token, so its events start fewer runs. {connect}.")
    elif ours:
        yield Check(Verdict.OK, "the webhook is secured.")


def _check_overlap(client: Client, info: ProjectInfo) -> Check:
    if info.maximum_annotations > 1:
        return Check(Verdict.OK, f"each task goes to {info.maximum_annotations} annotators.")
    several = task_filter("total_annotations", "greater", "Number", 1)
    count = read_page(client, info.id, "id", [several], size=1).total
    raise_it = f"`ls-consensus connect {info.id} --overlap 3`"
    if count:
        return Check(
            Verdict.NOTE,
            f"there are several annotations on {counted(count, 'task')}, but the label stream gives each new "
            f"task to one annotator. To change that, run {raise_it}.",
        )
    return Check(
        Verdict.PROBLEM,
        f"each task goes to one annotator, so there is nothing to compare. Run {raise_it}, or, if each "
        "annotator has a project of their own, join those with `ls-consensus group`.",
    )


def _check_prefill(client: Client, info: ProjectInfo) -> Check:
    if would_prefill(client, info):
        return Check(
            Verdict.PROBLEM,
            f'the label stream pre-fills annotations from the predictions "{CONSENSUS_VERSION}". '
            'In Settings, Annotation, turn off "Use predictions to prelabel tasks".',
        )
    return Check(Verdict.OK, "the consensus pre-fills nobody's work.")

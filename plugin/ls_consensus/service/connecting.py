"""Registers the service as a project's ML backend, and takes it out again."""

from collections.abc import Sequence

from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.printing import printable
from ls_consensus.service import live, locks, projects, queue, remedies
from ls_consensus.service.secrets import Secrets
from ls_consensus.service.store import Store
from ls_consensus.service.triggers import connect_member
from ls_consensus.settings import Settings
from ls_consensus.studio import backend as studio
from ls_consensus.studio.backend import Backend
from ls_consensus.studio.client import Client, RefusedError, split_plain_address
from ls_consensus.studio.reading import MissingProjectError, ProjectInfo, read_info


def connect(
    settings: Settings, project_id: int, backend_url: str | None = None, *, overlap: int | None = None
) -> list[str]:
    """Change only what is not yet as it should be, and return a line for each thing.

    With no address, a backend that is already there keeps its own.
    """
    client, store = Client.from_settings(settings), Store(settings.home)
    secrets, info = Secrets.of(store), read_info(client, project_id)
    lines = [f"Project {info.id}: {printable(info.title or 'untitled')}"]
    # First, because the overlap is of use even to those who never run the service.
    if overlap is not None:
        lines.append(_set_overlap(client, info, overlap))
    backends = studio.read_backends(client, project_id)
    known = find_ours(backends, backend_url and checked_url(backend_url))
    url = checked_url(backend_url or (known.url if known else settings.backend_url))
    # Listing the backends made Label Studio call ours, which then marked the project in its own store.
    stored = projects.find(store, project_id)
    is_served_from_here = stored is not None and stored.is_connected
    if (
        is_served_from_here
        and known
        and known.is_connected
        and known.is_ours
        and known.url.rstrip("/") == url
    ):
        lines.append(f"Backend: already connected at {url}.")
    else:
        try:
            lines.append(_connect_backend(client, info, known, url, secrets))
        except ConsensusError as error:
            raise ConsensusError(" ".join([*lines[1:], str(error)])) from None
    lines.append(_secure_webhook(client, project_id, [url, known.url if known else url], secrets))
    project = connect_member(store, project_id, live.members_of([info])[project_id], info.title or "")
    if not known:
        queue.request_run(store, project, queue.Trigger.CONNECTED, quiet=settings.debounce)
        lines.append("A first sync starts in a moment. `ls-consensus status` shows how it went.")
    if overlap is None and info.maximum_annotations == 1:
        lines.append(
            "Overlap: 1, so the label stream gives each task to one annotator. Raise it with --overlap 3."
        )
    if shadow := shadowing(backends if known else studio.read_backends(client, project_id)):
        lines.append(shadow)
    return lines


def disconnect(settings: Settings, key: str | int) -> list[str]:
    """Remove our backend and webhook, and stop the schedule. What was published and decided stays."""
    client, store = Client.from_settings(settings), Store(settings.home)
    known, project_ids = live.look_up(store, key)
    lines = []
    for project_id in project_ids:
        try:
            read_info(client, project_id)
        except MissingProjectError:
            if not known:
                raise
            if not known.is_group:
                projects.set_aside(store, known)
            lines.append(f"Project {project_id}: it is gone from Label Studio, and is no longer synced.")
        else:
            was_connected = _remove_backend(client, project_id)
            lines.append(f"Project {project_id}: {'disconnected' if was_connected else 'was not connected'}.")
    if known:
        with locks.holding(store, project_ids):
            projects.set_disconnected(store, known)
    return lines


def find_ours(backends: Sequence[Backend], url: str | None) -> Backend | None:
    return next((each for each in backends if each.is_ours or each.url.rstrip("/") == url), None)


def shadowing(backends: Sequence[Backend]) -> str:
    """Label Studio sends `/predict` to a project's first backend only."""
    models = [backend.title or backend.url for backend in backends if not backend.is_ours]
    if not models:
        return ""
    if backends[0].is_ours:
        return (
            f"Our backend comes first, so it takes every /predict call away from {models[0]!r}. "
            "Run `ls-consensus disconnect` and then `connect`, which puts it last."
        )
    return f"{models[0]!r} comes first and keeps its /predict calls, so Retrieve Predictions starts no sync."


def checked_url(url: str) -> str:
    if parts := split_plain_address(url.strip()):
        return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
    raise SettingError("The backend's address must be plain http or https, such as http://127.0.0.1:9090.")


def _set_overlap(client: Client, info: ProjectInfo, overlap: int) -> str:
    if overlap == info.maximum_annotations:
        return f"Overlap: already {overlap}."
    client.send("PATCH", f"/api/projects/{info.id}/", {"maximum_annotations": overlap})
    return f"Overlap: set to {overlap} annotators a task (it was {info.maximum_annotations})."


def _connect_backend(
    client: Client, info: ProjectInfo, known: Backend | None, url: str, secrets: Secrets
) -> str:
    if known and not known.is_ours and known.is_connected:
        raise ConsensusError(
            f"{url} is another model's backend, {known.title!r}. Give `serve` another --port, and name it in "
            "--backend-url."
        )
    try:
        studio.save_backend(client, info.id, known, url, secrets.backend_password)
    except RefusedError as error:
        # When only its webhook is blocked, Label Studio answers 403 and stores the backend all the same.
        stored = find_ours(studio.read_backends(client, info.id), url)
        if not (error.status == 403 and not known and stored and stored.is_connected):
            raise ConsensusError(remedies.for_refusal(error, url)) from None
    # Label Studio makes a new backend the project's source of pre-labels, unless it has one.
    if not known and not info.model_version and read_info(client, info.id).model_version:
        client.send("PATCH", f"/api/projects/{info.id}/", {"model_version": ""})
    return f"Backend: {'updated to' if known else 'connected at'} {url}."


def _secure_webhook(client: Client, project_id: int, urls: Sequence[str], secrets: Secrets) -> str:
    """`urls` are the backend's address and the one that it had before."""
    fields = studio.secured_webhook(project_id, urls[0], secrets.webhook_token)
    webhooks = studio.read_webhooks(client, project_id, *urls)
    for spare in webhooks[1:]:
        client.send("DELETE", f"/api/webhooks/{spare.id}/")
    if webhooks and studio.has_fields(webhooks[0], fields):
        return "Webhook: already secured."
    try:
        if webhooks:
            client.send("PATCH", f"/api/webhooks/{webhooks[0].id}/", fields)
        else:
            client.send("POST", "/api/webhooks/", {"project": project_id, **fields})
    except RefusedError as error:
        if error.status != 403:
            raise
        return f"Webhook: none. {remedies.for_blocked_events(urls[0])}"
    return "Webhook: secured."


def _remove_backend(client: Client, project_id: int) -> bool:
    """Returns whether there was anything to remove."""
    ours = [backend for backend in studio.read_backends(client, project_id) if backend.is_ours]
    webhooks = studio.read_webhooks(client, project_id, *(backend.url for backend in ours))
    for webhook in webhooks:
        client.send("DELETE", f"/api/webhooks/{webhook.id}/")
    for backend in ours:
        client.send("DELETE", f"/api/ml/{backend.id}")
    return bool(ours or webhooks)

"""Our entry on a project's Model page, and its webhook."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from ls_consensus.studio.client import Client, RefusedError

BACKEND_USER = "consensus"
BACKEND_VERSION = "consensus-backend"
"""What `/setup` reports. Label Studio pre-fills from predictions of this version, so none may have it."""
ML_MODEL_VERSION = "consensus-ml"
"""What our model for label-studio-ml reports instead."""
PROBE_PATH = "/probe"
"""Under it `/health` answers and `/setup` does not, so Label Studio can try us without storing a backend."""
PROJECT_HEADER = "X-Consensus-Project"
TOKEN_HEADER = "X-Consensus-Token"
EVENTS = frozenset(
    {
        "ANNOTATION_CREATED",
        "ANNOTATIONS_CREATED",
        "ANNOTATION_UPDATED",
        "ANNOTATIONS_DELETED",
        "TASKS_CREATED",
        "TASKS_DELETED",
        "PROJECT_UPDATED",
    }
)
"""What can change a consensus."""


class Backend(Struct):
    id: int
    url: str
    state: str
    title: str | None = None
    error_message: str | None = None
    basic_auth_user: str | None = None
    model_version: str | None = None

    @property
    def is_ours(self) -> bool:
        return self.model_version == BACKEND_VERSION or self.basic_auth_user == BACKEND_USER

    @property
    def may_be_ours(self) -> bool:
        """Also under label-studio-ml, whose 1.0.9 reports "INITIAL" for any model that was never trained."""
        return self.is_ours or self.model_version in (ML_MODEL_VERSION, "INITIAL")

    @property
    def is_connected(self) -> bool:
        return self.state not in ("DI", "ER")


class Webhook(Struct):
    id: int
    url: str
    is_active: bool
    send_payload: bool
    send_for_all_actions: bool
    headers: dict[str, str]
    actions: list[str]


def read_backends(client: Client, project_id: int) -> list[Backend]:
    """Oldest first: only that one is asked for predictions. Label Studio calls each to learn its state."""
    return sorted(client.get("/api/ml/", list[Backend], project=project_id), key=lambda backend: backend.id)


def save_backend(client: Client, project_id: int, known: Backend | None, url: str, password: str) -> None:
    """Label Studio stores it only if `/health` and `/setup` answer."""
    body = {
        "project": project_id,
        "url": url,
        "auth_method": "BASIC_AUTH",
        "basic_auth_user": BACKEND_USER,
        "basic_auth_pass": password,
    }
    if known is None:
        client.send("POST", "/api/ml/", {**body, "title": "Consensus"})
    else:
        # The check before saving calls `/setup` with what we send, and would otherwise clear the options.
        stored = client.get(f"/api/ml/{known.id}", dict[str, Any])["extra_params"]
        client.send("PATCH", f"/api/ml/{known.id}", {**body, "extra_params": stored})


def probe_backend(client: Client, project_id: int, url: str) -> RefusedError | None:
    """Why Label Studio could not use a backend at this address, or None if it could. Nothing is stored."""
    try:
        client.send("POST", "/api/ml/", {"project": project_id, "url": url + PROBE_PATH})
    except RefusedError as error:
        return None if "Successfully connected" in str(error) else error
    return None


def are_webhooks_blocked(client: Client, project_id: int, backend_url: str) -> bool:
    """Label Studio checks the address before it refuses the made-up action, so nothing is stored."""
    body = {"project": project_id, "url": webhook_url(backend_url), "actions": ["PROBE"]}
    try:
        client.send("POST", "/api/webhooks/", body)
    except RefusedError as error:
        return error.status == 403
    return False


def read_webhooks(client: Client, project_id: int, *backend_urls: str) -> list[Webhook]:
    """Those that call these backends, and those that we secured."""
    urls = set(map(webhook_url, backend_urls))
    webhooks = client.get("/api/webhooks/", list[Webhook], project=project_id)
    return [webhook for webhook in webhooks if webhook.url in urls or TOKEN_HEADER in webhook.headers]


def secured_webhook(project_id: int, backend_url: str, token: str) -> dict[str, Any]:
    """Our webhook's fields. It has no payload: that holds secrets, and Submit waits while it is built."""
    return {
        "url": webhook_url(backend_url),
        "is_active": True,
        "send_payload": False,
        "send_for_all_actions": False,
        "headers": {PROJECT_HEADER: str(project_id), TOKEN_HEADER: token},
        "actions": sorted(EVENTS),
    }


def has_fields(webhook: Webhook, fields: Mapping[str, Any]) -> bool:
    actual = {name: getattr(webhook, name) for name in fields}
    return {**actual, "actions": sorted(webhook.actions)} == fields


def webhook_url(backend_url: str) -> str:
    return f"{backend_url.rstrip('/')}/webhook"

"""The ML-backend protocol. Payloads hold secrets, so only a few fields are read, and nothing is logged."""

import re
from dataclasses import dataclass
from hmac import compare_digest
from typing import Any, NoReturn

import msgspec
from flask import Blueprint, abort, jsonify, make_response, request
from msgspec import Raw, Struct
from werkzeug.datastructures import Authorization

from ls_consensus.formats.tasks import Json
from ls_consensus.service import projects
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.secrets import Secrets
from ls_consensus.service.store import Store
from ls_consensus.service.triggers import Triggers
from ls_consensus.studio.backend import (
    BACKEND_USER,
    BACKEND_VERSION,
    EVENTS,
    PROBE_PATH,
    PROJECT_HEADER,
    TOKEN_HEADER,
)

# Decoding holds the interpreter's lock, and more than this would keep other requests waiting.
_PARSED_BYTES = 8 * 2**20
_PROJECT_UID = re.compile(r"(\d{1,18})(?:\.(\d{1,18}))?", re.ASCII)
_PROJECT_FIELD = re.compile(rb'"project":\s*(?:\{\s*"id":\s*|")?(\d{1,18})')
_ACTION_FIELD = re.compile(rb'\{\s*"action":\s*"(\w+)"')
_UNAUTHORIZED = (
    f'Choose Basic Authentication with the user name "{BACKEND_USER}" and the backend password that '
    "`ls-consensus secrets` shows."
)


class _Project(Struct):
    id: int


class _Call(Struct):
    action: str = ""
    project: _Project | str | int = ""
    """An object in a webhook; elsewhere "ID.CREATED"."""
    tasks: list[Raw] | None = None
    extra_params: Any = None


@dataclass(frozen=True)
class _Routes:
    store: Store
    secrets: Secrets
    triggers: Triggers

    def health(self) -> Json:
        return {"status": "UP", "model_class": BACKEND_VERSION}

    def setup(self) -> Json:
        call = self._read_authorized()
        uid = _PROJECT_UID.fullmatch(str(call.project))
        if not (uid and uid[2]):
            _refuse(400, 'The call must name its project as "ID.CREATED", as Label Studio does.')
        self.triggers.set_up(int(uid[1]), int(uid[2]), call.extra_params)
        return {"model_version": BACKEND_VERSION}

    def predict(self) -> Json:
        """Always declines: a consensus must not pre-fill anyone's work."""
        call = self._read_authorized()
        project = self._find(call.project)
        if project:
            self.triggers.retrieve(project, None if call.tasks is None else len(call.tasks))
        # An entry with no result is not stored, but Send Test Request shows it.
        declined = [{"status": project.mistake}] if project and project.mistake else []
        return {"results": [declined if index == 0 else [] for index in range(len(call.tasks or ()))]}

    def train(self) -> tuple[Json, int]:
        return self._start_training(self._read_authorized())

    def webhook(self) -> tuple[Json, int]:
        call = _read_call()
        if call.action in ("START_TRAINING", "PROJECT_UPDATED") and self._has_password():
            return self._start_training(call)
        if call.action == "START_TRAINING":
            _refuse(401, _UNAUTHORIZED)
        if call.action in EVENTS and (
            project := self._find(request.headers.get(PROJECT_HEADER, call.project))
        ):
            is_signed = _is_same(request.headers.get(TOKEN_HEADER), self.secrets.webhook_token)
            self.triggers.event(project, is_signed=is_signed or self._has_password())
        # The same for every project, known or not.
        return {}, 200

    def versions(self) -> Json:
        self._read_authorized()
        return {"versions": [BACKEND_VERSION]}

    def _start_training(self, call: _Call) -> tuple[Json, int]:
        project = self._find(call.project)
        if project is None:
            _refuse(404, "This project is not connected. Open its Model page, or run `ls-consensus connect`.")
        self.triggers.start_training(project)
        return {"status": "queued"}, 201

    def _find(self, named: _Project | str | int) -> StoredProject | None:
        uid = _PROJECT_UID.fullmatch(str(named.id if isinstance(named, _Project) else named))
        return projects.find(self.store, int(uid[1])) if uid else None

    def _has_password(self) -> bool:
        return has_password(request.headers.get("Authorization"), self.secrets)

    def _read_authorized(self) -> _Call:
        if not self._has_password():
            _refuse(401, _UNAUTHORIZED)
        return _read_call()


def backend_blueprint(store: Store, secrets: Secrets, triggers: Triggers) -> Blueprint:
    routes = _Routes(store, secrets, triggers)
    blueprint = Blueprint("backend", __name__)
    blueprint.get("/health")(routes.health)
    blueprint.get(f"{PROBE_PATH}/health", endpoint="probe")(routes.health)
    blueprint.get("/versions")(routes.versions)
    for route in (routes.setup, routes.predict, routes.train, routes.webhook):
        blueprint.post(f"/{route.__name__}")(route)
    return blueprint


def has_password(header: str | None, secrets: Secrets) -> bool:
    """Whether an Authorization header holds the backend's password. Pasting may have added spaces to it."""
    given = Authorization.from_header(header) if header and header.isascii() else None
    return given is not None and _is_same((given.password or "").strip(), secrets.backend_password)


def _is_same(given: str | None, secret: str) -> bool:
    return compare_digest((given or "").encode(), secret.encode())


def _read_call() -> _Call:
    if (request.content_length or 0) > _PARSED_BYTES:
        return _skim_call()
    try:
        return msgspec.json.decode(request.get_data() or b"{}", type=_Call)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        _refuse(400, "The call is not the JSON that Label Studio sends.")


def _skim_call() -> _Call:
    """Label Studio names the action first and the project last, with the tasks in between."""
    end = request.stream.read(_PARSED_BYTES // 2)
    action = _ACTION_FIELD.match(end)
    while more := request.stream.read(_PARSED_BYTES // 2):
        end = end[-_PARSED_BYTES // 2 :] + more
    project = _PROJECT_FIELD.match(end, max(end.rfind(b'"project":'), 0))
    return _Call(action[1].decode() if action else "", int(project[1]) if project else "")


def _refuse(status: int, message: str) -> NoReturn:
    abort(make_response(jsonify(error=message), status))

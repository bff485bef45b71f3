"""The consensus as a model for the label-studio-ml package, 2.x or 1.0.9.

It uses the store, the queue and the pipeline of `ls-consensus serve`, and has no schedule and no pages.
"""

import json
import logging
import threading
from collections.abc import Callable
from typing import Any

from label_studio_ml.model import LabelStudioMLBase

from ls_consensus.errors import ConsensusError
from ls_consensus.formats.tasks import Json
from ls_consensus.service import extra_params, live, projects, queue, worker
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.store import Store
from ls_consensus.service.triggers import Triggers, connect_member
from ls_consensus.settings import Settings
from ls_consensus.studio.backend import EVENTS, ML_MODEL_VERSION, read_backends
from ls_consensus.studio.client import Client

_log = logging.getLogger(__name__)


class ConsensusModel(LabelStudioMLBase):  # type: ignore[misc]
    """Declines to predict, and syncs in a process of its own, since an annotator's Submit waits for `fit`."""

    TRAIN_EVENTS = ("START_TRAINING", *EVENTS)

    def setup(self) -> None:
        self.set("model_version", ML_MODEL_VERSION)

    def set_extra_params(self, extra_params: Any) -> None:
        self.set("extra_params", extra_params if isinstance(extra_params, str) else json.dumps(extra_params))

    def predict(self, tasks: list[Json], context: Json | None = None, **_: Any) -> list[list[Json]]:
        if tasks:
            self._request(
                tasks[0].get("project"), lambda triggers, project: triggers.retrieve(project, len(tasks))
            )
        return [[] for _ in tasks]

    def fit(self, *arguments: Any, **named: Any) -> None:
        """2.x passes the event and its data in order, and 1.0.9 by name."""
        event, data = (named["event"], named["data"]) if "event" in named else arguments
        project_id = (data.get("project") or {}).get("id")
        if event == "START_TRAINING":
            self._request(project_id, Triggers.start_training)
        else:
            self._request(project_id, lambda triggers, project: triggers.event(project, is_signed=False))

    def _request(self, project_id: Any, trigger: Callable[[Triggers, StoredProject], None]) -> None:
        try:
            settings = Settings.load()
            store = Store(settings.home)
            project = _connected(settings, store, project_id)
        except ConsensusError as error:
            _log.error("No sync was started. %s", error)
            return
        # 1.0.9 drops the extra params, and has nowhere to keep them.
        if hasattr(self, "get"):
            extra_params.apply(store, project, project_id, self.get("extra_params"))
        trigger(Triggers(store, settings.debounce), project)
        if queue.due_at(store, project) and not worker.is_waiting(store, project):
            threading.Thread(target=worker.start(settings, project).wait, daemon=True).start()


def _connected(settings: Settings, store: Store, project_id: Any) -> StoredProject:
    """label-studio-ml lets anyone call, so Label Studio has to confirm that the project is connected."""
    if not isinstance(project_id, int):
        raise ConsensusError("The call names no project.")
    known = projects.find(store, project_id)
    if known and known.is_connected:
        return known
    client = Client.from_settings(settings)
    infos = live.read_infos(client, [project_id])
    if known:
        live.check_same(known, client, infos)
    if not any(backend.may_be_ours for backend in read_backends(client, project_id)):
        raise ConsensusError(f"Project {project_id} does not have this backend. Add it on its Model page.")
    return connect_member(store, project_id, live.members_of(infos)[project_id])

"""Writes our predictions until Label Studio holds exactly the ones wanted. Safe to repeat and to kill."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence

import msgspec
from msgspec import structs

from ls_consensus.formats.tasks import CONSENSUS_VERSION, Prediction, TaskId
from ls_consensus.progress import Progress, silent
from ls_consensus.studio.client import Client, RefusedError, UnansweredError
from ls_consensus.studio.plan import Plan
from ls_consensus.studio.reading import (
    ProjectInfo,
    read_info,
    read_page,
    read_predictions,
    read_task_ids,
    task_filter,
)

WRITING = "Writing predictions"
# A bulk import recounts every task of the project, which takes as long as about this many single writes.
_BULK_FROM = 20
_BULK_ROWS = 10_000
_BULK_BYTES = 20_000_000
_ROUNDS = 6
# How long an unanswered POST is given to appear before it is sent again, as a share of the time-out.
_GRACE = 0.5


class _Imported(msgspec.Struct):
    created: int


class PredictionWriter:
    def __init__(self, client: Client, project_id: int, progress: Progress = silent) -> None:
        self._client = client
        self._project_id = project_id
        self._progress = progress
        self._uses_bulk = True
        self._failed: dict[TaskId, str] = {}
        self.deleted: set[TaskId] = set()
        """Tasks that were deleted while we wrote."""

    def converge(
        self, wanted: Mapping[TaskId, Prediction], plan: Plan, leave: Collection[TaskId]
    ) -> dict[TaskId, str]:
        """Carry out the plan, and plan anew when a write's effect is unknown. Returns why tasks failed."""
        was_resent = False
        for _ in range(_ROUNDS):
            try:
                is_complete = self._carry_out(plan)
            except _UnansweredPostError as unanswered:
                self._wait_for(unanswered.tasks)
                is_complete, was_resent = False, True
            # A request that was resent, or that a killed run left behind, may have landed beside ours.
            if is_complete and not was_resent and not (plan.create and self._may_have_doubles()):
                return self._failed
            held = read_predictions(self._client, self._project_id)
            if not (plan := Plan.between(wanted, held, {*leave, *self._failed, *self.deleted})):
                return self._failed
        for prediction in (*plan.create, *plan.update, *plan.withdraw):
            self._fail(prediction, f"not confirmed after {_ROUNDS} tries; sync again")
        return self._failed

    def _carry_out(self, plan: Plan) -> bool:
        """Returns whether the fate of every write is known."""
        # Withdrawals go first: a stale consensus on a task without annotations would pre-fill it.
        writes = [("DELETE", each) for each in plan.withdraw] + [("PATCH", each) for each in plan.update]
        in_bulk = self._uses_bulk and len(plan.create) >= _BULK_FROM
        if not in_bulk:
            writes += [("POST", each) for each in plan.create]
        is_complete = True
        for done, (method, prediction) in enumerate(writes):
            self._progress(WRITING, done, len(plan))
            is_complete &= self._write(method, prediction)
        done = len(writes)
        for batch in _batches(plan.create if in_bulk else []):
            self._progress(WRITING, done, len(plan))
            is_complete &= self._import(batch)
            done += len(batch)
        return is_complete

    def _write(self, method: str, prediction: Prediction) -> bool:
        path = "/api/predictions/" if method == "POST" else f"/api/predictions/{prediction.id}/"
        try:
            self._client.send(
                method, path, None if method == "DELETE" else structs.replace(prediction, id=None)
            )
        except UnansweredError as error:
            if method == "POST":
                raise _UnansweredPostError([prediction]) from error
            self._fail(prediction, str(error))
            # If Label Studio is down, this ends the run instead of trying every other task in vain.
            read_info(self._client, self._project_id)
        except RefusedError as error:
            if error.status == 404:
                return method == "DELETE"
            if error.status not in (400, 413):
                raise
            self._fail(prediction, str(error))
        return True

    def _import(self, batch: Sequence[Prediction]) -> bool:
        try:
            reply = self._client.send("POST", f"/api/projects/{self._project_id}/import/predictions", batch)
            created = self._client.decode(reply, _Imported).created
        except UnansweredError as error:
            raise _UnansweredPostError(batch) from error
        except RefusedError as error:
            if error.status not in (400, 413):
                raise
            # One task that was deleted meanwhile fails the whole request.
            existing = read_task_ids(self._client, self._project_id)
            deleted = [prediction for prediction in batch if prediction.task not in existing]
            self.deleted.update(prediction.task for prediction in deleted if prediction.task is not None)
            self._uses_bulk &= bool(deleted)
            return False
        # Bulk import drops some valid results, such as nested choices. Single writes take them.
        self._uses_bulk &= created == len(batch)
        return created == len(batch)

    def _may_have_doubles(self) -> bool:
        """Much quicker than reading the predictions."""
        several = task_filter("total_predictions", "greater", "Number", 1)
        return read_page(self._client, self._project_id, "id", [several], size=1).total > 0

    def _wait_for(self, tasks: set[TaskId | None]) -> None:
        """Label Studio may still be storing a POST that we gave up on; a second one would duplicate it."""
        deadline, pause = time.monotonic() + _GRACE * self._client.timeout, 0.25
        while True:
            held = read_predictions(self._client, self._project_id)
            has_landed = any(each.task in tasks and each.model_version == CONSENSUS_VERSION for each in held)
            if has_landed or time.monotonic() >= deadline:
                return
            self._progress("Waiting for Label Studio")
            time.sleep(min(pause, max(deadline - time.monotonic(), 0)))
            pause *= 2

    def _fail(self, prediction: Prediction, reason: str) -> None:
        if prediction.task is not None:
            self._failed[prediction.task] = reason


class _UnansweredPostError(Exception):
    def __init__(self, predictions: Sequence[Prediction]) -> None:
        self.tasks = {prediction.task for prediction in predictions}


def delete_all(client: Client, info: ProjectInfo) -> int:
    """Remove every consensus prediction of a project, and return how many there were."""
    count = sum(each.model_version == CONSENSUS_VERSION for each in read_predictions(client, info.id))
    if not count:
        return 0
    try:
        client.send(
            "DELETE", f"/api/projects/{info.id}/model-versions/", {"model_version": CONSENSUS_VERSION}
        )
    finally:
        # That call also clears the project's choice of another model. Ours, now gone, cannot be chosen.
        chosen = "" if info.model_version == CONSENSUS_VERSION else info.model_version
        if chosen is not None and read_info(client, info.id).model_version is None:
            client.send("PATCH", f"/api/projects/{info.id}/", {"model_version": chosen})
    return count


def _batches(predictions: Sequence[Prediction]) -> Iterator[list[Prediction]]:
    batch: list[Prediction] = []
    size = 0
    for prediction in predictions:
        batch.append(prediction)
        size += len(msgspec.json.encode(prediction))
        if len(batch) >= _BULK_ROWS or size >= _BULK_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

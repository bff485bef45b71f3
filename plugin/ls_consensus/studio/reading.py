"""Reads a project's settings, members, tasks and predictions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Raw, Struct

from ls_consensus.errors import ConsensusError
from ls_consensus.formats.config import parse_config
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import AnnotatorId, Json, Prediction, Task, TaskId, User
from ls_consensus.progress import Progress, silent
from ls_consensus.studio.client import Client, RefusedError, UnansweredError

_PAGE_SIZE = 1000
# `include` filters the fields of each annotation too, so theirs are listed beside the task's.
TASK_FIELDS = (
    "id,data,created_at,updated_at,annotations,"
    "result,completed_by,was_cancelled,ground_truth,lead_time,parent_annotation,parent_prediction"
)


class MissingProjectError(ConsensusError):
    """The project was deleted, or never existed."""


class ProjectInfo(Struct):
    id: int
    title: str | None
    label_config: str
    created_at: str
    model_version: str | None = None
    show_collab_predictions: bool = True
    maximum_annotations: int = 1


class Page(Struct):
    total: int
    """With `total_annotations`, a count over all that the filters match."""
    total_annotations: int
    tasks: list[Raw]


class _Identified(Struct):
    id: int


class _PredictionHead(Struct):
    id: int
    task: TaskId
    model_version: str | None = None


def read_info(client: Client, project_id: int) -> ProjectInfo:
    try:
        return client.get(f"/api/projects/{project_id}/", ProjectInfo)
    except RefusedError as error:
        if error.status in (403, 404):
            raise MissingProjectError(
                f"There is no project {project_id} for this token at {client.url}. "
                "Use the number after /projects/ in the project's address."
            ) from None
        raise


def read_project(
    client: Client, info: ProjectInfo, tasks: Iterator[Task], predictions: Sequence[Prediction]
) -> Project:
    """Put together what the pipeline needs."""
    by_task: defaultdict[TaskId | None, list[Prediction | int]] = defaultdict(list)
    for prediction in predictions:
        by_task[prediction.task].append(prediction)

    def with_predictions(task: Task) -> Task:
        task.predictions = by_task.get(task.id, [])
        return task

    title = f"Project {info.id}: {info.title or 'untitled'}"
    return Project(title, parse_config(info.label_config), map(with_predictions, tasks), read_users(client))


def read_users(client: Client) -> dict[AnnotatorId, User]:
    return {user.id: user for user in client.get("/api/users/", list[User]) if user.id is not None}


def read_task_ids(client: Client, project_id: int) -> set[int]:
    return {_id_of(task) for task in read_raw_tasks(client, project_id, "id")}


def read_raw_tasks(
    client: Client, project_id: int, fields: str, filters: Sequence[Json] = (), progress: Progress = silent
) -> Iterator[Raw]:
    """Page by id, so that no task is skipped when another is deleted meanwhile."""
    last_id = done = 0
    while True:
        after = task_filter("id", "greater", "Number", last_id)
        page = read_page(client, project_id, fields, [after, *filters])
        progress("Reading tasks", done + len(page.tasks), done + page.total)
        yield from page.tasks
        # The server may cap the page size, so a short page does not mean the end.
        if len(page.tasks) >= page.total:
            return
        if not page.tasks:
            raise UnansweredError(
                f"Label Studio counted {page.total:,} more tasks and sent none of them. Try again."
            )
        last_id, done = _id_of(page.tasks[-1]), done + len(page.tasks)


def read_page(
    client: Client,
    project_id: int,
    fields: str,
    filters: Sequence[Json] = (),
    *,
    order: str = "id",
    size: int = _PAGE_SIZE,
) -> Page:
    query = {"filters": {"conjunction": "and", "items": filters}, "ordering": [f"tasks:{order}"]}
    return client.get(
        "/api/tasks/",
        Page,
        project=project_id,
        page_size=size,
        query=msgspec.json.encode(query).decode(),
        fields="all" if "annotations" in fields.split(",") else "task_only",
        include=fields,
        resolve_uri="false",
        # Spares the Data Manager's computed columns, and keeps the listing from calling a model's /predict.
        review="true",
    )


def read_predictions(client: Client, project_id: int) -> list[Prediction]:
    """Every model's. One whose result is malformed comes without it."""
    return [_decode_prediction(raw) for raw in client.get("/api/predictions/", list[Raw], project=project_id)]


def task_filter(column: str, operator: str, kind: str, value: Any) -> Json:
    """One condition, as the Data Manager spells it."""
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}


def _id_of(task: Raw) -> int:
    return msgspec.json.decode(task, type=_Identified).id


def _decode_prediction(raw: Raw) -> Prediction:
    try:
        return msgspec.json.decode(raw, type=Prediction)
    except msgspec.ValidationError:
        head = msgspec.json.decode(raw, type=_PredictionHead)
        return Prediction(id=head.id, task=head.task, model_version=head.model_version)

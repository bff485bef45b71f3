"""Tasks, annotations and predictions, as Label Studio's API and JSON export spell them."""

from datetime import UTC, datetime
from typing import Any, TypeAlias

import msgspec
from msgspec import Struct

TaskId: TypeAlias = int | str
AnnotatorId: TypeAlias = int | str
Json: TypeAlias = dict[str, Any]

CONSENSUS_VERSION = "consensus"
"""The `model_version` of our predictions."""
CONSENSUS_ID_PREFIX = "consensus-"
"""Starts our region ids. They survive in an annotation copied from a prediction that is later deleted."""


# gc=False: decoded JSON has no cycles, and tracking millions of these would double the time to read them.
class Result(Struct, kw_only=True, omit_defaults=True, gc=False):
    """One control's value, on the whole task or on the region with this id; or a relation."""

    id: str | int | None = None
    from_name: str = ""
    to_name: str | None = None
    type: str = ""
    value: Json = {}
    item_index: int | None = None
    origin: str | None = None
    score: float | None = None
    meta: Any = None

    original_width: int | float | None = None
    original_height: int | float | None = None
    image_rotation: int | float | None = None
    original_length: int | float | None = None

    from_id: str | int | None = None
    to_id: str | int | None = None
    direction: str | None = None
    labels: list[str] | None = None

    def picked(self) -> set[str]:
        """The options that it picks. Of a path through nested options, only the last counts."""
        entries = self.value.get(self.type)
        if not isinstance(entries, list):
            return set()
        return {str(entry[-1] if isinstance(entry, list) and entry else entry) for entry in entries}


class Prediction(Struct, kw_only=True, omit_defaults=True, gc=False):
    id: int | None = None
    task: TaskId | None = None
    model_version: str | None = None
    score: float | None = None
    result: list[Result] | None = None


class User(Struct, kw_only=True, omit_defaults=True, gc=False):
    id: AnnotatorId | None = None
    email: str | None = None
    first_name: str | None = None
    last_name: str | None = None

    @property
    def name(self) -> str:
        return f"{self.first_name or ''} {self.last_name or ''}".strip() or self.email or str(self.id)


class Annotation(Struct, kw_only=True, omit_defaults=True, gc=False):
    id: int | str | None = None
    completed_by: AnnotatorId | User | None = None
    result: list[Result] | None = None
    was_cancelled: bool | None = False
    ground_truth: bool | None = False
    created_at: str | None = None
    updated_at: str | None = None
    lead_time: float | None = None
    parent_annotation: int | None = None
    parent_prediction: int | None = None
    prediction: Prediction | None = None
    """In exports: the prediction that the annotator started from."""

    @property
    def author(self) -> AnnotatorId | None:
        """The id of whoever made it or, failing that, their email."""
        author = self.completed_by
        if isinstance(author, User):
            return author.email if author.id is None else author.id
        return author


class Task(Struct, kw_only=True, omit_defaults=True, gc=False):
    id: TaskId
    data: Json = {}
    updated_at: str | None = None
    annotations: list[Annotation] = []
    predictions: list[Prediction | int] = []
    """Exports hold only their ids."""
    unreadable: str | None = None
    """Why the annotations could not be decoded. Such a task is reported and otherwise left alone."""


class _TaskHead(Struct):
    id: TaskId
    data: Any = None
    updated_at: Any = None


_decode_task = msgspec.json.Decoder(Task).decode


def decode_task(text: bytes | msgspec.Raw) -> Task:
    """Decode one task. Raises `msgspec.DecodeError` only if not even its id can be read."""
    try:
        return _decode_task(text)
    except msgspec.ValidationError as error:
        head = msgspec.json.decode(text, type=_TaskHead)
        return Task(
            id=head.id,
            data=head.data if isinstance(head.data, dict) else {},
            updated_at=head.updated_at if isinstance(head.updated_at, str) else None,
            unreadable=str(error),
        )


def read_time(text: str | None) -> datetime | None:
    """A time such as `updated_at`, in UTC unless it names a zone. None if it is missing or malformed."""
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

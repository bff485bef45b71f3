"""Asks Label Studio which tasks changed, and reads those."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct

from ls_consensus.formats.tasks import Json
from ls_consensus.progress import Progress
from ls_consensus.studio.client import Client
from ls_consensus.studio.reading import TASK_FIELDS, read_page, read_raw_tasks, task_filter

_STAMP_FIELDS = "id,updated_at,total_annotations"
# The ids travel in the address, which servers and proxies cut at about 4,000 characters.
_IDS_PER_REQUEST = 250


class Stamp(Struct, frozen=True, gc=False):
    """Differs once a task, or one of its annotations, was made, edited or deleted."""

    id: int
    updated_at: str
    total_annotations: int


class Totals(NamedTuple):
    tasks: int
    annotations: int


stamp_of = msgspec.json.Decoder(Stamp).decode


def read_newest(client: Client, project_id: int) -> str | None:
    """The time of the latest change, by Label Studio's clock."""
    page = read_page(client, project_id, _STAMP_FIELDS, order="-updated_at", size=1)
    return stamp_of(page.tasks[0]).updated_at if page.tasks else None


def read_stamps(client: Client, project_id: int, progress: Progress, since: str | None = None) -> set[Stamp]:
    filters = [_updated("greater_or_equal", since)] if since else []
    return set(map(stamp_of, read_raw_tasks(client, project_id, _STAMP_FIELDS, filters, progress)))


def read_totals(client: Client, project_id: int, *, before: str) -> Totals:
    page = read_page(client, project_id, "id", [_updated("less", before)], size=1)
    return Totals(page.total, page.total_annotations)


def read_stamped_tasks(
    client: Client, project_id: int, progress: Progress, ids: Sequence[int] | None = None
) -> Iterator[Raw]:
    """These tasks, or all of them. Each also decodes as its `Stamp`."""
    fields = f"{TASK_FIELDS},total_annotations"
    if ids is None:
        yield from read_raw_tasks(client, project_id, fields, progress=progress)
        return
    for start in range(0, len(ids), _IDS_PER_REQUEST):
        progress("Reading changed tasks", start, len(ids))
        among = task_filter("id", "in_list", "Number", ids[start : start + _IDS_PER_REQUEST])
        yield from read_raw_tasks(client, project_id, fields, [among])


def _updated(operator: str, time: str) -> Json:
    # The one form of a time that filters accept.
    spelled = datetime.fromisoformat(time).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return task_filter("updated_at", operator, "Datetime", spelled)

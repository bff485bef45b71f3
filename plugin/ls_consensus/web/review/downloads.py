"""The labels, the annotator table and the next answers as files."""

from collections.abc import Iterator
from itertools import chain
from typing import Annotated

import msgspec
from flask import Response, request
from werkzeug.exceptions import BadRequest
from werkzeug.utils import secure_filename

from crowd_consensus import TaskStatus
from ls_consensus.files.writing.formats import FORMATS, annotator_table
from ls_consensus.files.writing.rows import DIGITS, Selection
from ls_consensus.files.writing.sheets import Lines, sheet
from ls_consensus.review.records import Listing
from ls_consensus.web.review.blueprint import ProjectView, project_route

_Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]


@project_route("download")
def download_form(project: ProjectView) -> str:
    return project.render("download.html", overview=project.snapshot.overview)


@project_route("download/labels")
def download_labels(project: ProjectView) -> Response:
    snapshot, selection = project.snapshot, _selection()
    if (format_name := request.args.get("format", "csv")) not in FORMATS:
        raise BadRequest(f"There is no such format. Choose from {', '.join(FORMATS)}.")
    content = FORMATS[format_name].write(lambda: filter(selection.keeps, snapshot.task_rows()))
    return _attachment(project, "labels", format_name, content)


@project_route("download/annotators")
def download_annotators(project: ProjectView) -> Response:
    return _attachment(
        project, "annotators", "csv", annotator_table(project.snapshot.annotator_rows(), "csv")
    )


@project_route("download/next")
def download_next(project: ProjectView) -> Response:
    return _attachment(project, "label-next", "csv", sheet(_next_answer_lines(project), "csv"))


def _selection() -> Selection:
    try:
        statuses = msgspec.convert(request.args.getlist("status"), list[TaskStatus])
        least = msgspec.convert(request.args.get("min_percent", 0), _Percent, strict=False)
    except msgspec.ValidationError:
        raise BadRequest("Give known statuses, and a confidence from 0 to 100.") from None
    # A form says nothing of boxes that are not ticked, so with none it would seem to ask for every task.
    if "filtered" in request.args and not statuses:
        raise BadRequest("No status is ticked, so there is nothing to download. Go back and tick one.")
    return Selection(round(least / 100, 2 * DIGITS), statuses)


def _next_answer_lines(project: ProjectView) -> Lines:
    snapshot = project.snapshot
    yield "task", "gain", "confidence", "annotators", "suggested_annotator", "suggested_name", "link"
    for task in map(snapshot.task, snapshot.listing(Listing.NEXT_ANSWER.of())):
        if wanted := task.next_answer:
            row, name = task.row, snapshot.names.get(str(wanted.annotator))
            links = " ".join(address for _, address in project.studio_links(task))
            yield (
                row.id,
                round(wanted.gain, DIGITS),
                row.confidence,
                row.annotators,
                wanted.annotator,
                name,
                links,
            )


def _attachment(project: ProjectView, name: str, format_name: str, content: Iterator[bytes]) -> Response:
    # The first piece is made now, while a failure can still be shown as a page.
    response = Response(chain([next(content, b"")], content), content_type=FORMATS[format_name].media_type)
    file_name = secure_filename(
        f"{project.stored.label}-{name}{FORMATS[format_name].suffix}".replace(" ", "-")
    )
    response.headers.set("Content-Disposition", "attachment", filename=file_name)
    return response

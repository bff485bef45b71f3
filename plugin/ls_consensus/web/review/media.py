"""Passes on the images, audio and video that Label Studio serves only with a token.

Whoever imports a task chooses its addresses, and our token is an administrator's. So only Label Studio's
media paths are asked for, only media types are passed on, and no redirect is followed.
"""

import re
from base64 import urlsafe_b64encode
from urllib.parse import quote, unquote, urlsplit

import requests
from flask import Response, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadGateway, NotFound, UnsupportedMediaType

from ls_consensus.review.records import TaskRecord
from ls_consensus.web.review.blueprint import ProjectView, project_route
from ls_consensus.web.review.views.data import shown_in

_MEDIA_PATH = re.compile(
    r"/(data/upload/|data/local-files/?\?d=|storage-data/uploaded/\?filepath=|static/samples/)."
)
_STEPS_OUT = re.compile(r"(^|[/=])\.\.([/?#;]|$)|[\\\x00-\x1f]|%(2e|2f|5c|25)", re.IGNORECASE)
_CLOUD_STORAGE = ("s3://", "gs://", "azure-blob://")
_FOR_THE_BROWSER = re.compile(r"https?://|//|data:(image|audio|video)/", re.IGNORECASE)
# No SVG, which can hold scripts.
_MEDIA_TYPE = re.compile(r"image/(png|jpeg|gif|webp|avif|bmp|tiff)|(audio|video)/[\w.-]+")
_OPEN_RANGE = re.compile(r"bytes=(\d{1,15})-")
# A player asks for all the rest of a file and reads it slowly, which would hold one of our few threads.
_RANGE_BYTES = 4_000_000
_CHUNK_BYTES = 65_536
_TIMEOUT_SECONDS = 15
_HEADERS = {"Content-Security-Policy": "default-src 'none'; sandbox", "Cache-Control": "private, no-cache"}


def browser_address(project: ProjectView, task: TaskRecord, address: str) -> str:
    """Where the browser gets one of a task's media; empty if it cannot be shown."""
    if _studio_path(project, task, address):
        position = _addresses(project, task).index(address)
        return project.link("medium", task=task.row.id, position=position)
    # What is left of an address in Label Studio is a path, and not one that serves media.
    return address if _FOR_THE_BROWSER.match(_within_studio(project, address)) else ""


@project_route("media/<int:position>/<path:task>")
def medium(project: ProjectView, task: str, position: int) -> ResponseReturnValue:
    record = project.snapshot.task(project.snapshot.number_of(task))
    address = dict(enumerate(_addresses(project, record))).get(position, "")
    if not (path := _studio_path(project, record, address)):
        raise NotFound("This task has no such medium in Label Studio.")

    reply = _fetch(project, path)
    media_type = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if reply.status_code in (200, 206) and _MEDIA_TYPE.fullmatch(media_type):
        passed = {
            name: reply.headers[name] for name in ("Content-Range", "Accept-Ranges") if name in reply.headers
        }
        response = Response(
            reply.iter_content(_CHUNK_BYTES), reply.status_code, passed | _HEADERS, media_type
        )
        response.call_on_close(reply.close)
        return response
    reply.close()
    if address.startswith(_CLOUD_STORAGE) and (signed := reply.headers.get("Location", "")).startswith(
        "http"
    ):
        # Label Studio has signed an address in the bucket. Like any other host's, the browser loads it.
        return redirect(signed)
    if reply.status_code in (200, 206):
        raise UnsupportedMediaType("Only raster images, audio and video are shown here.")
    raise BadGateway(f"Label Studio answered with {reply.status_code}.")


def _addresses(project: ProjectView, task: TaskRecord) -> list[str]:
    return [each.value for each in shown_in(task.row.data, project.snapshot.config) if each.kind != "text"]


def _studio_path(project: ProjectView, task: TaskRecord, address: str) -> str | None:
    """The path at which Label Studio serves a medium, or None if that is not one of its media paths."""
    if address.startswith(_CLOUD_STORAGE):
        member = task.places[0].source if task.places else project.stored.key
        return f"/projects/{member}/resolve/?fileuri={urlsafe_b64encode(address.encode()).decode()}"
    path = _within_studio(project, address)
    return path if _MEDIA_PATH.match(path) and not _STEPS_OUT.search(unquote(path)) else None


def _within_studio(project: ProjectView, address: str) -> str:
    """An address in Label Studio as a path from its root, however it is spelled. Any other stays as it is."""
    if address.startswith("upload/"):
        # Where Label Studio keeps its uploads in a bucket, a task holds only the file's key.
        return f"/storage-data/uploaded/?filepath={quote(address)}"
    site = project.site
    for root in (site.client.url, site.studio_url, urlsplit(site.studio_url).path):
        if address.startswith(f"{root}/"):
            return address.removeprefix(root)
    return address


def _fetch(project: ProjectView, path: str) -> requests.Response:
    client = project.site.client
    headers = client.authorization()
    if wanted := request.headers.get("Range"):
        rest = _OPEN_RANGE.fullmatch(wanted)
        headers["Range"] = f"{wanted}{int(rest[1]) + _RANGE_BYTES}" if rest else wanted
    try:
        return requests.get(
            client.url + path,
            headers=headers,
            # Without an `auth`, requests would replace our header with credentials from ~/.netrc.
            auth=lambda prepared: prepared,
            allow_redirects=False,
            stream=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except requests.RequestException:
        raise BadGateway("Label Studio cannot be reached.") from None

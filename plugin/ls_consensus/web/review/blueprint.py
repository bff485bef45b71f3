"""The blueprint, and what its routes share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from typing import Any, Concatenate

import flask
from flask import Blueprint, Response, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from werkzeug.exceptions import NotFound

from ls_consensus.options import Options
from ls_consensus.review.records import TaskRecord
from ls_consensus.review.snapshot import Snapshot
from ls_consensus.service import projects, queue, runs
from ls_consensus.service.decisions import DecisionLog
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings
from ls_consensus.studio.client import Client
from ls_consensus.web.review.templating import Paging, templates
from ls_consensus.web.review.wording import sentence

pages = Blueprint("review", __name__, static_folder="static", static_url_path="/assets")


@dataclass(frozen=True)
class Site:
    settings: Settings
    store: Store

    @staticmethod
    def current() -> "Site":
        site: Site = flask.current_app.extensions[pages.name]
        return site

    @cached_property
    def client(self) -> Client:
        return Client.from_settings(self.settings)

    @property
    def studio_url(self) -> str:
        """Label Studio's address for the reviewer's browser."""
        return self.settings.link_url.rstrip("/") or self.client.url


class NotRunYetError(Exception):
    """The page needs a snapshot, and no run has left one."""


class ProjectView:
    """A project as one request sees it."""

    def __init__(self, stored: StoredProject) -> None:
        self.site = Site.current()
        self.stored = stored
        self.decisions = DecisionLog(self.site.store, stored)
        self.state = runs.state(self.site.store, stored)
        self.run = runs.latest(self.site.store, stored)
        self.link: Callable[..., str] = partial(_link, key=stored.key)

    @property
    def title(self) -> str:
        return self.stored.title or sentence(self.stored.label)

    @property
    def is_busy(self) -> bool:
        return self.state in (runs.State.QUEUED, runs.State.RUNNING)

    @property
    def failure(self) -> str:
        """Why the last run failed; empty if it did not. One that was killed could not say why."""
        return (self.run.error or runs.INTERRUPTED) if self.run and self.state is runs.State.FAILED else ""

    @cached_property
    def options(self) -> Options:
        return Options.from_layers(self.site.settings.options, self.stored.options)

    @cached_property
    def next_run(self) -> float | None:
        queued = queue.due_at(self.site.store, self.stored)
        return queued or projects.next_scheduled(self.stored, self.options.schedule)

    @cached_property
    def last_snapshot(self) -> Snapshot | None:
        snapshot = Snapshot.open(self.stored.folder(self.site.store))
        if snapshot:
            # Not at the end of the request, since a download goes on reading after it.
            flask.after_this_request(partial(_close_with, snapshot))
        return snapshot

    @property
    def snapshot(self) -> Snapshot:
        if self.last_snapshot is None:
            raise NotRunYetError
        return self.last_snapshot

    def studio_links(self, task: TaskRecord) -> list[tuple[object, str]]:
        """The id of each project that holds the task, and the task's address there."""
        copies = [(place.source, place.task) for place in task.places] or [(self.stored.key, task.row.id)]
        return [
            (member, f"{self.site.studio_url}/projects/{member}/data?task={copy}") for member, copy in copies
        ]

    def render(self, template: str, **values: Any) -> str:
        return render(template, project=self, snapshot=self.last_snapshot, link=self.link, **values)

    def redirect(self, endpoint: str, message: str, **values: Any) -> ResponseReturnValue:
        flask.flash(message)
        return flask.redirect(self.link(endpoint, **values), 303)


ProjectRoute = Callable[Concatenate[ProjectView, ...], ResponseReturnValue]


def project_route(rule: str, method: str = "GET") -> Callable[[ProjectRoute], ProjectRoute]:
    """Add a route under a project. Its function gets the `ProjectView` first."""

    def decorate(function: ProjectRoute) -> ProjectRoute:
        @wraps(function)
        def route(key: str, **values: Any) -> ResponseReturnValue:
            if (stored := projects.find(Site.current().store, key)) is None:
                raise NotFound("There is no such project here. It may not have been connected or synced yet.")
            project = ProjectView(stored)
            try:
                return function(project, **values)
            except NotRunYetError:
                return project.render("not_run.html"), 200 if method == "GET" else 409

        pages.add_url_rule(f"/projects/<key>/{rule}", view_func=route, methods=[method])
        return function

    return decorate


def render(template: str, **values: Any) -> str:
    shared = {"link": _link, "csrf_token": generate_csrf, "messages": flask.get_flashed_messages}
    return templates.get_template(template).render({**shared, **values})


def paging(total: int) -> Paging:
    return Paging(total, request.args.get("page", 1, type=int))


def _link(endpoint: str, **values: Any) -> str:
    """Within a project, `key` is always given. Pages outside any project have no use for it."""
    endpoint = f"{pages.name}.{endpoint}"
    if not flask.current_app.url_map.is_endpoint_expecting(endpoint, "key"):
        values.pop("key", None)
    return url_for(endpoint, **values)


def _close_with(snapshot: Snapshot, response: Response) -> Response:
    response.call_on_close(snapshot.close)
    return response

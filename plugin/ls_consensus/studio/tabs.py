"""Our tabs in the Data Manager. Each filters on a marker in the consensus, so it names no task or person."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import Struct, field

from ls_consensus.formats.tasks import AnnotatorId, Json
from ls_consensus.studio.client import Client, RefusedError, UnansweredError
from ls_consensus.studio.reading import task_filter

DISPUTED = "consensus:disputed"
NOVICE_DIFFERS = "consensus:novice-differs"

_TITLES = {DISPUTED: "⚑ Disputed", NOVICE_DIFFERS: "⚑ Novice differs"}
# The Data Manager drops custom keys when someone sorts or resizes a tab, so ours are known by their titles.
# One that a member renames or duplicates becomes theirs.
_ANNOTATOR_TITLE = re.compile(r"⚑ .* \(#(\d+)\)")
_DEFAULT_MARK = "madeByConsensus"


@dataclass(frozen=True)
class Tab:
    marker: str
    title: str
    filters: Json


class _View(Struct):
    id: int
    data: Json | None = None

    @property
    def marker(self) -> str | None:
        """The marker that this tab should filter on, or None if it is not ours."""
        title = str((self.data or {}).get("title"))
        if match := _ANNOTATOR_TITLE.fullmatch(title):
            return marker_for(match[1])
        return next((marker for marker, ours in _TITLES.items() if title == ours), None)

    def shows(self, tab: Tab) -> bool:
        data = self.data or {}
        filters = data.get("filters") or {}
        items = [
            {key: item.get(key) for key in ("filter", "operator", "type", "value")}
            for item in filters.get("items", ())
        ]
        # A member may narrow the tab further with filters of their own.
        return (
            data.get("title") == tab.title
            and filters.get("conjunction") == "and"
            and all(item in items for item in tab.filters["items"])
        )


class _Column(Struct):
    id: str
    parent: str | None = None
    visibility_defaults: dict[str, bool] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return f"tasks:{self.parent}.{self.id}" if self.parent else f"tasks:{self.id}"


class _Columns(Struct):
    columns: list[_Column]


def marker_for(annotator: AnnotatorId) -> str:
    # The filter is a substring search, and the closing mark keeps annotator 1 from matching annotator 12.
    return f"consensus:differs:{annotator};"


def task_tab(marker: str) -> Tab:
    return Tab(marker, _TITLES[marker], _all_of(_contains(marker)))


def annotator_tab(annotator: int, name: str) -> Tab:
    marker = marker_for(annotator)
    by_them = task_filter("annotators", "contains", "List", annotator)
    return Tab(marker, f"⚑ {' '.join(name.split())} (#{annotator})", _all_of(by_them, _contains(marker)))


def publish_tabs(
    client: Client, project_id: int, tabs: Sequence[Tab], *, dry_run: bool = False
) -> Counter[str]:
    """Make our tabs exactly these. Returns how many were created, updated and removed."""
    views = _read(client, project_id)
    ours = {view.marker: view for view in reversed(views) if view.marker}
    markers = {tab.marker for tab in tabs}
    create = [tab for tab in tabs if tab.marker not in ours]
    update = [tab for tab in tabs if tab.marker in ours and not ours[tab.marker].shows(tab)]
    remove = [
        view
        for view in views
        if view.marker and (view.marker not in markers or ours[view.marker] is not view)
    ]
    if not dry_run:
        # With no saved tab, the first of ours would become the page that everyone lands on.
        needs_default = bool(tabs) and all(view.marker for view in views)
        if needs_default:
            _create(client, project_id, {"title": "Default", "filters": _all_of(), _DEFAULT_MARK: True})
        for tab in create:
            _create(client, project_id, {"title": tab.title, "filters": tab.filters})
        for tab in update:
            view = ours[tab.marker]
            data = {**(view.data or {}), "title": tab.title, "filters": tab.filters}
            client.send("PATCH", f"/api/dm/views/{view.id}/", {"project": project_id, "data": data})
        for view in remove:
            _delete(client, view)
        if tabs:
            _keep_default_first(
                client, project_id, _read(client, project_id) if create or needs_default else views
            )
    return +Counter(created=len(create), updated=len(update), removed=len(remove))


def remove_tabs(client: Client, project_id: int) -> int:
    """Remove all that we made, including a default tab that nobody has changed. Returns how many."""
    ours = [view for view in _read(client, project_id) if view.marker or _DEFAULT_MARK in (view.data or {})]
    for view in ours:
        _delete(client, view)
    return len(ours)


def _read(client: Client, project_id: int) -> list[_View]:
    return client.get("/api/dm/views/", list[_View], project=project_id)


def _create(client: Client, project_id: int, data: Json) -> None:
    layout = {"type": "list", "target": "tasks", "hiddenColumns": _hidden_columns(client, project_id)}
    body = {"project": project_id, "data": {**layout, **data}}
    try:
        client.send("POST", "/api/dm/views/", body)
    except UnansweredError:
        if all((view.data or {}).get("title") != data["title"] for view in _read(client, project_id)):
            client.send("POST", "/api/dm/views/", body)


def _hidden_columns(client: Client, project_id: int) -> dict[str, list[str]]:
    """Those that a tab made in the UI hides. With none, empty columns push the task's data off the screen."""
    columns = client.get("/api/dm/columns/", _Columns, project=project_id).columns
    return {
        mode: [column.path for column in columns if not column.visibility_defaults.get(mode, True)]
        for mode in ("explore", "labeling")
    }


def _delete(client: Client, view: _View) -> None:
    try:
        client.send("DELETE", f"/api/dm/views/{view.id}/")
    except RefusedError as error:
        if error.status != 404:
            raise


def _keep_default_first(client: Client, project_id: int, views: list[_View]) -> None:
    if views and views[0].marker:
        ids = [view.id for view in sorted(views, key=lambda view: view.marker is not None)]
        client.send("POST", "/api/dm/views/order/", {"project": project_id, "ids": ids})


def _contains(marker: str) -> Json:
    return task_filter("predictions_results", "contains", "String", marker)


def _all_of(*filters: Json) -> Json:
    return {"conjunction": "and", "items": list(filters)}

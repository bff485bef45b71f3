"""The pages on projects: their list, overview, runs, options and decisions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from msgspec import structs

from ls_consensus.errors import SettingError
from ls_consensus.options import Options, describe, is_operator_only
from ls_consensus.service import projects, queue, runs
from ls_consensus.service.decisions import Adjudicated, Ruled
from ls_consensus.web.review.blueprint import ProjectView, Site, pages, paging, project_route, render

_RUNS_SHOWN = 50
_GROUP_OPTIONS = ("match_by", "user_ids")


class OptionField(NamedTuple):
    name: str
    help: str
    value: str
    default: str
    is_switch: bool


@pages.get("/")
def project_list() -> str:
    return render("projects.html", projects=list(map(ProjectView, projects.listed(Site.current().store))))


@project_route("")
def overview(project: ProjectView) -> str:
    return project.render("overview.html", overview=project.snapshot.overview)


@project_route("state")
def run_state(project: ProjectView) -> str:
    """The part of a page that shows a run's progress."""
    return project.render("parts/state.html")


@project_route("run", "POST")
def run_now(project: ProjectView) -> ResponseReturnValue:
    queue.request_run(project.site.store, project.stored, queue.Trigger.RUN_NOW)
    return redirect(
        url_for(".project_list") if "from_list" in request.form else project.link("overview"), 303
    )


@project_route("runs")
def run_history(project: ProjectView) -> str:
    return project.render("runs.html", runs=runs.history(project.site.store, project.stored, _RUNS_SHOWN))


@project_route("decisions")
def decision_list(project: ProjectView) -> str:
    page = paging(project.decisions.count(Adjudicated))
    return project.render(
        "decisions.html",
        rulings=project.decisions.newest(Ruled),
        settled=project.decisions.newest(Adjudicated, page.size, page.start),
        paging=page,
    )


@project_route("options")
def option_form(project: ProjectView) -> str:
    stored = {name: getattr(project.options, name) for name in project.stored.options}
    return project.render("options.html", fields=_fields(project, stored), problem="")


@project_route("options", "POST")
def save_options(project: ProjectView) -> ResponseReturnValue:
    typed = {
        field.name: request.form[field.name].strip() or None
        for field in _fields(project, {})
        if field.name in request.form
    }
    try:
        projects.set_options(project.site.store, project.stored, typed)
    except SettingError as error:
        return project.render("options.html", fields=_fields(project, typed), problem=str(error)), 400
    queue.request_run(project.site.store, project.stored, queue.Trigger.OPTIONS)
    flash("The options are saved, and a run is applying them.")
    return redirect(project.link("option_form"), 303)


def _fields(project: ProjectView, values: Mapping[str, Any]) -> list[OptionField]:
    """No request may set an option that imports code, so those for operators stay off the form."""
    defaults = structs.asdict(Options.from_layers(project.site.settings.options))
    fields = [
        OptionField(
            name, describe(name), _typed(values.get(name)), _typed(default), isinstance(default, bool)
        )
        for name, default in defaults.items()
        if not is_operator_only(name) and (project.stored.is_group or name not in _GROUP_OPTIONS)
    ]
    return sorted(fields, key=lambda field: field.name != "schedule")


def _typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)

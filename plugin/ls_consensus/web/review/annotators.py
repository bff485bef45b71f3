"""The pages on annotators, and the rulings made there."""

from flask import request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest, NotFound

from crowd_consensus import AnnotatorStatus
from ls_consensus.pipeline.decisions import Ruling
from ls_consensus.review.records import Listing
from ls_consensus.service.decisions import Ruled
from ls_consensus.web.review.blueprint import ProjectView, paging, project_route


@project_route("annotators")
def annotator_list(project: ProjectView) -> str:
    controls = project.snapshot.overview.controls
    most_flags = max(
        controls, key=lambda name: controls[name].statuses.get(AnnotatorStatus.NOVICE, 0), default=None
    )
    control = asked if (asked := request.args.get("control")) in controls else most_flags
    numbers = project.snapshot.listing(Listing.ANNOTATORS.of(control))
    if search := request.args.get("name", "").strip():
        called = project.snapshot.annotators_called(search)
        numbers = [number for number in numbers if number in called]
    page = paging(len(numbers))
    return project.render(
        "annotators.html",
        control=control,
        search=search,
        annotators=project.snapshot.annotators(page.of(numbers)),
        rulings={str(each.subject): each for each in project.decisions.newest(Ruled)},
        paging=page,
    )


@project_route("annotators/<path:annotator>")
def annotator_page(project: ProjectView, annotator: str) -> str:
    record, ruled = project.snapshot.annotator(annotator), project.decisions.find(Ruled, annotator)
    if known := record or ruled:
        return project.render(
            "annotator.html",
            id=annotator,
            name=known.name,
            annotator=record,
            ruled=ruled,
            asked_control=request.args.get("control"),
        )
    raise NotFound("The last run counted no answer from this annotator.")


@project_route("annotators/<path:annotator>", "POST")
def rule(project: ProjectView, annotator: str) -> ResponseReturnValue:
    if "undo" in request.form:
        project.decisions.undo(Ruled, annotator)
        return project.redirect("annotator_list", "The decision is undone, and a run is applying that.")
    if request.form.get("ruling") not in list(Ruling):
        raise BadRequest("No decision was chosen. Go back and choose one.")
    ruling, note = Ruling(request.form["ruling"]), request.form.get("note", "").strip()
    project.decisions.rule(project.snapshot, annotator, ruling, note)
    message = "Your decision is saved, and a run is applying it."
    return project.redirect("annotator_page", message, annotator=annotator)

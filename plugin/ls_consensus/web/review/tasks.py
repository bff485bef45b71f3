"""The pages on tasks: those to review, those that need another answer, and one task with its decision."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from flask import redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Conflict

from ls_consensus.review.records import Listing
from ls_consensus.review.sections import sections_of
from ls_consensus.review.snapshot import Snapshot
from ls_consensus.service.decisions import Adjudicated
from ls_consensus.web.review.blueprint import ProjectView, paging, project_route
from ls_consensus.web.review.media import browser_address
from ls_consensus.web.review.views import view_of
from ls_consensus.web.review.views.data import remarks_in, shown_in

# A run takes settled tasks off the list. Until it has, this many in a row can be stepped over.
_LOOK_AHEAD = 50


class Filter(NamedTuple):
    """Which list of tasks the reviewer is working through. It travels in the address."""

    status: str | None
    overturned: str | None
    """A control's name."""
    control: str | None
    differs: str | None
    """An annotator's id; it goes with `control`."""

    @classmethod
    def asked(cls) -> "Filter":
        return cls(*map(request.args.get, cls._fields))

    @property
    def query(self) -> dict[str, str | None]:
        return self._asdict()

    def numbers(self, snapshot: Snapshot) -> Sequence[int]:
        if self.differs:
            return snapshot.listing(Listing.DIFFERS.of(self.control, self.differs))
        if self.overturned:
            return snapshot.listing(Listing.OVERTURNED.of(self.overturned))
        return snapshot.listing(Listing.TO_REVIEW.of(*filter(None, [self.status])))


@project_route("tasks")
def task_list(project: ProjectView) -> ResponseReturnValue:
    if wanted := request.args.get("id", "").strip().removeprefix("#"):
        return redirect(project.link("task_page", task=wanted))
    among = Filter.asked()
    numbers = among.numbers(project.snapshot)
    page = paging(len(numbers))
    tasks = list(map(project.snapshot.task, page.of(numbers)))
    settled = project.decisions.among(Adjudicated, (task.row.id for task in tasks))
    return project.render("tasks.html", tasks=tasks, settled=settled, among=among, paging=page)


@project_route("next")
def next_answers(project: ProjectView) -> str:
    numbers = project.snapshot.listing(Listing.NEXT_ANSWER.of())
    page = paging(len(numbers))
    return project.render("next.html", tasks=list(map(project.snapshot.task, page.of(numbers))), paging=page)


@project_route("tasks/<path:task>")
def task_page(project: ProjectView, task: str) -> str:
    snapshot, among = project.snapshot, Filter.asked()
    number = project.snapshot.number_of(task)
    record, votes = snapshot.task(number), snapshot.votes(number)
    sections = sections_of(record, votes, snapshot.config)
    views = [view_of(section, record.row.data) for section in sections]
    drawn_on = set().union(*(view.drawn_on for view in views))
    before, after = _around(among.numbers(snapshot), number)
    return project.render(
        "task.html",
        task=record,
        votes=votes,
        shown=[each for each in shown_in(record.row.data, snapshot.config) if each.value not in drawn_on],
        sections=list(zip(sections, views, strict=True)),
        remarks=remarks_in(votes, snapshot.overview.controls),
        settled=project.decisions.find(Adjudicated, task),
        flagged={each.id for each in snapshot.annotators(snapshot.listing(Listing.FLAGGED.of()))},
        among=among,
        previous=snapshot.task(before[-1]).row.id if before else None,
        following=snapshot.task(after[0]).row.id if after else None,
        address_of=partial(browser_address, project, record),
    )


@project_route("tasks/<path:task>", "POST")
def settle(project: ProjectView, task: str) -> ResponseReturnValue:
    among = Filter.asked()
    if "undo" in request.form:
        project.decisions.undo(Adjudicated, task)
        return project.redirect(
            "task_list", f"Task {task} is open again, and a run is applying that.", **among.query
        )
    number = project.snapshot.number_of(task)
    record = project.snapshot.task(number)
    sections = sections_of(record, project.snapshot.votes(number), project.snapshot.config)
    found = (each.with_key(request.form.get(f"pick-{index}", "")) for index, each in enumerate(sections))
    picked = [candidate for candidate in found if candidate]
    if len(picked) < len(sections):
        raise Conflict("A run has changed this task since you opened it. Go back, reload it and look again.")
    project.decisions.adjudicate(record.row.id, picked, request.form.get("note", "").strip())

    message = f"Task {task} is settled."
    if (following := _next_open(project, among, number)) is None:
        return project.redirect("task_list", message, **among.query)
    return project.redirect("task_page", f"{message} Here is the next one.", task=following, **among.query)


def _around(numbers: Sequence[int], number: int) -> tuple[Sequence[int], Sequence[int]]:
    """The tasks before and after one in a list. All come after a task that is not in it."""
    if number not in numbers:
        return (), numbers
    position = numbers.index(number)
    return numbers[:position], numbers[position + 1 :]


def _next_open(project: ProjectView, among: Filter, number: int) -> object | None:
    _, after = _around(among.numbers(project.snapshot), number)
    ids = [project.snapshot.task(each).row.id for each in after[:_LOOK_AHEAD]]
    settled = project.decisions.among(Adjudicated, ids)
    return next((each for each in ids if str(each) not in settled), None)

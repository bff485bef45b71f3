"""One run of the pipeline over a project."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crowd_consensus import AnnotatorStatus
from ls_consensus.errors import ConsensusError
from ls_consensus.formats.codecs import codec_for
from ls_consensus.formats.codecs.base import StructuredCodec, ValueCodec
from ls_consensus.formats.codecs.regions import RegionCodec
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import AnnotatorId, Task
from ls_consensus.options import Options
from ls_consensus.pipeline.column import Column, Context
from ls_consensus.pipeline.conditions import in_asking_order
from ls_consensus.pipeline.decisions import Decisions, Ruling
from ls_consensus.pipeline.left_out import LeftOut
from ls_consensus.pipeline.outcome import ControlOutcome, Outcome, TaskOutcome, task_of
from ls_consensus.pipeline.regions import MergedRegion, RegionColumn
from ls_consensus.pipeline.relations import add_relations
from ls_consensus.pipeline.twins import join_twins
from ls_consensus.pipeline.values import ValueColumn
from ls_consensus.pipeline.votes import TaskVotes, VoteRules
from ls_consensus.printing import counted
from ls_consensus.progress import Progress, silent

DIFFERS_BELOW = 0.8
"""An answer less similar than this to the consensus differs from it. Two careful boxes are never equal."""
_TASKS_PER_REPORT = 1000


def aggregate(
    project: Project,
    options: Options | None = None,
    decisions: Decisions | None = None,
    progress: Progress = silent,
    *,
    keep_votes: bool = False,
    memory: Path | None = None,
) -> Outcome:
    """Find the consensus of every task, and the skill of every annotator on every control.

    `keep_votes` also keeps who said what on each task, which the review pages show. `memory` is a folder
    that keeps costly similarities from run to run.
    """
    context = Context(project.config, options or Options(), decisions or Decisions(), memory)
    columns = _columns(context)
    reviewed = _read(project, columns, context, progress, keep_votes=keep_votes)

    regions: list[MergedRegion] = []
    for done, column in enumerate(columns):
        progress(f"Aggregating {column.control.name}", done, len(columns))
        if isinstance(column, ValueColumn) and column.control.per_region:
            for region in regions:
                column.read_region(region)
        try:
            column.aggregate()
        except ValueError as error:
            raise ConsensusError(f'Control "{column.control.name}" cannot be aggregated. {error}') from error
        if isinstance(column, RegionColumn):
            if regions:
                join_twins(regions, column.merged)
            regions += column.merged
    add_relations(regions)
    for task in reviewed:
        task.annotators += 1

    controls = [column.outcome for column in columns if column.outcome]
    flagged = _flagged(controls, context.decisions)
    for control in controls:
        _mark_differences(control, set(flagged), context)
    notes = [*project.notes, *context.notes, *_unused_similarities(columns, context.options)]
    return Outcome(project, list(context.tasks.values()), controls, flagged, context.left_out, notes)


def _columns(context: Context) -> list[Column[Any]]:
    codecs = {control.name: codec_for(control) for control in context.config.controls}
    drawn_on = {codec.control.to_name for codec in codecs.values() if isinstance(codec, RegionCodec)}
    # On an image or a video, Labels draws nothing itself: it labels the regions of the other controls.
    labellers = [
        control
        for control in context.config.controls
        if control.tag == "labels" and not codecs[control.name] and control.to_name in drawn_on
    ]
    columns: list[Column[Any]] = []
    families: dict[tuple[str | None, str], RegionColumn[Any]] = {}
    for control in in_asking_order(context.config.controls):
        codec = codecs[control.name]
        if isinstance(codec, RegionCodec) and codec.family and (codec.family, control.to_name) in families:
            families[codec.family, control.to_name].tools.append(codec)
        elif isinstance(codec, RegionCodec):
            own = [each for each in labellers if each.to_name == control.to_name]
            families[codec.family, control.to_name] = column = RegionColumn(codec, context, own)
            columns.append(column)
        elif isinstance(codec, ValueCodec):
            columns.append(ValueColumn(codec, context))
        elif control not in labellers:
            tags = f"<{control.tag}> on <{control.target.tag}>"
            context.notes.append(f'Control "{control.name}" was left out: {tags} is not supported.')
    return columns


def _read(
    project: Project,
    columns: Sequence[Column[Any]],
    context: Context,
    progress: Progress,
    *,
    keep_votes: bool,
) -> list[TaskOutcome]:
    """Fill the columns. Returns the tasks that a reviewer annotated besides those who voted."""
    rules = VoteRules(project, context.options, context.decisions, context.left_out)
    known = {"", *(control.name for control in project.config.controls)}
    reviewed = []
    for done, task in enumerate(project.tasks):
        if done % _TASKS_PER_REPORT == 0:
            progress("Reading annotations", done)
        if not (outcome := _register(task, context)):
            continue
        votes = rules.sort(task)
        for column in columns:
            column.read(votes)
        _report_unknown_controls(votes, known, context.left_out)
        outcome.is_annotated = votes.is_annotated
        if keep_votes:
            outcome.votes = votes.pack()
        if votes.has_extra_reviewer:
            reviewed.append(outcome)
    if rules.untrusted_marks:
        context.notes.append(
            f"The ground truth mark on {counted(rules.untrusted_marks, 'annotation')} was ignored, since "
            "Label Studio puts it on imports. To take marked annotations as gold, set trust_ground_truth."
        )
    return reviewed


def _report_unknown_controls(votes: TaskVotes, known: set[str], left_out: LeftOut) -> None:
    for vote in votes.latest:
        if not known.issuperset(vote.results):
            for name in vote.results.keys() - known:
                left_out.add(f'an answer to "{name}", which is not in the config', votes.task.id)


def _register(task: Task, context: Context) -> TaskOutcome | None:
    """The new, empty outcome of a task that can be used."""
    if task.id in context.tasks:
        context.left_out.add("a second task with the same id", task.id)
        return None
    outcome = context.tasks[task.id] = TaskOutcome(task.id, task.data, is_unreadable=bool(task.unreadable))
    if task.unreadable:
        context.left_out.add(f"a task that cannot be read: {task.unreadable}", task.id)
        return None
    return outcome


def _unused_similarities(columns: Sequence[Column[Any]], options: Options) -> list[str]:
    names = {column.control.name for column in columns if isinstance(column.codec, StructuredCodec)}
    return [
        f"The similarity {entry} was not used: no control with structured answers has that name."
        for entry in options.similarity
        if "=" in entry and entry.rpartition("=")[0] not in names
    ]


def _flagged(controls: Sequence[ControlOutcome], decisions: Decisions) -> list[AnnotatorId]:
    confirmed = decisions.ruled(Ruling.CONFIRMED)
    worst_first = sorted(
        (found for control in controls for found in control.annotators), key=lambda f: f.skill
    )
    flagged: dict[Any, None] = {
        found.annotator: None
        for found in worst_first
        if found.status is AnnotatorStatus.NOVICE or found.annotator in confirmed
    }
    return list(flagged)


def _mark_differences(control: ControlOutcome, flagged: set[AnnotatorId], context: Context) -> None:
    for row in np.flatnonzero(control.consensus.similarity < DIFFERS_BELOW).tolist():
        if (annotator := control.annotator[row]) in flagged:
            task = context.tasks[task_of(control.questions[row])]
            if annotator not in task.flagged:
                task.flagged = (*task.flagged, annotator)

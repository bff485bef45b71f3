"""Decides what a project should show of an outcome, and has it written."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import structs

from crowd_consensus import TaskStatus
from ls_consensus.formats.tasks import CONSENSUS_VERSION, Prediction, TaskId
from ls_consensus.options import Options
from ls_consensus.pipeline.left_out import LeftOut
from ls_consensus.pipeline.outcome import Outcome, TaskOutcome
from ls_consensus.printing import counted
from ls_consensus.progress import Progress, silent
from ls_consensus.studio import tabs
from ls_consensus.studio.client import Client
from ls_consensus.studio.plan import Plan
from ls_consensus.studio.predictions import PredictionWriter, delete_all
from ls_consensus.studio.reading import ProjectInfo, read_info


@dataclass
class Published:
    """Lines for the summary."""

    written: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def publish(
    client: Client,
    info: ProjectInfo,
    outcome: Outcome,
    held: Sequence[Prediction],
    options: Options,
    *,
    dry_run: bool = False,
    progress: Progress = silent,
) -> Published:
    """Bring the project's consensus predictions and tabs in line with an outcome of all its tasks."""
    named = [each for each in outcome.flagged if isinstance(each, int)][: options.annotator_tabs]
    answered = [task for task in outcome.tasks if task.status and task.is_annotated]
    tasks = [task for task in answered if task.annotators >= options.min_annotators]
    markers = {task.id: _markers(task, named) for task in tasks}
    wanted = {task.id: _marked(task.prediction(), markers[task.id]) for task in tasks}
    # A consensus is withdrawn only on the evidence of its task, never because the task was not read.
    read = {task.id for task in outcome.tasks if not task.is_unreadable}
    unread = {each.task for each in held if each.task is not None} - read

    plan = Plan.between(wanted, held, unread)
    writer = PredictionWriter(client, info.id, progress)
    failed = {} if dry_run else writer.converge(wanted, plan, unread)

    progress("Writing tabs")
    in_use = {marker for task in tasks if task.result for marker in markers[task.id]}
    tab_changes = tabs.publish_tabs(client, info.id, _tabs_for(in_use, outcome, named), dry_run=dry_run)

    changes = _count_changes(plan, failed, writer.deleted)
    published = Published([_line("predictions", changes), _line("tabs", tab_changes)], _failure_lines(failed))
    if dry_run:
        published.written.insert(0, "nothing, in a dry run. A real run would leave:")
    if writer.deleted:
        published.notes.append(f"Somebody deleted {counted(len(writer.deleted), 'task')} during the sync.")
    if too_few := len(answered) - len(tasks):
        published.notes.append(
            f"No prediction for {counted(too_few, 'task')} with fewer than {options.min_annotators} "
            "annotators (min_annotators)."
        )
    if unmarked := sum(1 for task in tasks if markers[task.id] and not task.result):
        published.notes.append(
            f"The tabs miss {counted(unmarked, 'task')} whose consensus is empty, and so has no region "
            "to carry a tab's marker."
        )
    if would_prefill(client, info):
        published.notes.append(
            "This project pre-fills annotations with the consensus, and such annotations are not votes. "
            'In Settings, Annotation, turn off "Use predictions to prelabel tasks".'
        )
    return published


def unpublish(client: Client, project_id: int) -> str:
    """Remove all that we wrote into a project, and nothing else."""
    info = read_info(client, project_id)
    n_tabs = tabs.remove_tabs(client, project_id)
    n_predictions = delete_all(client, info)
    return (
        f"Project {project_id}: removed {counted(n_predictions, 'prediction')} and {counted(n_tabs, 'tab')}."
    )


def would_prefill(client: Client, info: ProjectInfo) -> bool:
    """Whether the label stream shows our consensus to annotators."""
    if not info.show_collab_predictions or info.model_version != CONSENSUS_VERSION:
        return False
    # If that is the title of a backend, Label Studio asks the backend instead.
    backends = client.get("/api/ml/", list[dict[str, object]], project=info.id)
    return all(backend.get("title") != CONSENSUS_VERSION for backend in backends)


def _markers(task: TaskOutcome, named: Sequence[int]) -> list[str]:
    markers = [tabs.DISPUTED] if task.status is TaskStatus.DISPUTED else []
    if task.flagged:
        markers.append(tabs.NOVICE_DIFFERS)
        markers += sorted(tabs.marker_for(annotator) for annotator in task.flagged if annotator in named)
    return markers


def _marked(prediction: Prediction, markers: list[str]) -> Prediction:
    if not markers or not prediction.result:
        return prediction
    first, *rest = prediction.result
    marked = structs.replace(first, meta={**first.meta, "tabs": markers})
    return structs.replace(prediction, result=[marked, *rest])


def _tabs_for(markers: set[str], outcome: Outcome, named: Sequence[int]) -> list[tabs.Tab]:
    """The tabs that would show a task."""
    possible = [tabs.task_tab(tabs.DISPUTED), tabs.task_tab(tabs.NOVICE_DIFFERS)]
    possible += [tabs.annotator_tab(annotator, outcome.name_of(annotator)) for annotator in named]
    return [tab for tab in possible if tab.marker in markers]


def _count_changes(plan: Plan, failed: Container[object], deleted: Container[object]) -> Counter[str]:
    return +Counter(
        created=sum(each.task not in failed and each.task not in deleted for each in plan.create),
        updated=sum(each.task not in failed for each in plan.update),
        withdrawn=sum(each.task not in failed for each in plan.withdraw),
        unchanged=plan.unchanged,
    )


def _failure_lines(failed: Mapping[TaskId, str]) -> list[str]:
    failures = LeftOut()
    for task_id, reason in failed.items():
        failures.add(f"a prediction: {reason}", task_id)
    return failures.lines()


def _line(things: str, changes: Counter[str]) -> str:
    return f"{things}: {', '.join(f'{count:,} {change}' for change, count in changes.items()) or 'no change'}"

"""Merges projects into one, and splits its outcome back."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from msgspec import structs

from ls_consensus.formats.config import LabelingConfig, look_up
from ls_consensus.formats.project import Project
from ls_consensus.formats.tasks import Annotation, AnnotatorId, Prediction, Task, TaskId
from ls_consensus.merging.configs import check_same_controls
from ls_consensus.merging.fingerprints import fingerprint
from ls_consensus.merging.matching import Copy, match_tasks
from ls_consensus.merging.people import People
from ls_consensus.options import Options
from ls_consensus.pipeline.decisions import Decisions
from ls_consensus.pipeline.outcome import Outcome
from ls_consensus.printing import counted

SourceId = TypeVar("SourceId", int, str)
"""The id of a live project, or the name of a file."""
_Groups: TypeAlias = Sequence[Sequence[Copy]]

_DIGEST_BYTES = 6


class Place(NamedTuple):
    """Where a copy of a merged task is."""

    source: int | str
    task: TaskId
    is_annotated: bool


@dataclass(frozen=True)
class Merged(Generic[SourceId]):
    project: Project
    places: dict[TaskId, tuple[Place, ...]]
    """By merged task."""
    members: Mapping[SourceId, Project]
    user_ids: Mapping[SourceId, Mapping[AnnotatorId, AnnotatorId]]
    """By source and merged annotator: their id in that source."""

    def split(self, outcome: Outcome) -> dict[SourceId, Outcome]:
        """What each member is to show, under its own task and user ids."""
        return {source: self._part(outcome, source) for source in self.members}

    def extend(self, decisions: Decisions) -> Decisions:
        """A ruling on a user id holds for each of the people that the id is later taken for."""
        inherited = {
            person: decisions.annotators[user_id]
            for own in self.user_ids.values()
            for person, user_id in own.items()
            if user_id in decisions.annotators
        }
        return replace(decisions, annotators={**inherited, **decisions.annotators})

    def _part(self, outcome: Outcome, source: SourceId) -> Outcome:
        own = self.user_ids[source]
        # Someone from another member still marks a task as one where a novice differs, but gets no tab here.
        tasks = [
            structs.replace(
                task,
                id=place.task,
                is_annotated=task.is_annotated and place.is_annotated,
                is_unreadable=task.is_unreadable and place.is_annotated,
                flagged=tuple(own.get(annotator, annotator) for annotator in task.flagged),
            )
            for task in outcome.tasks
            for place in self.places[task.id]
            if place.source == source
        ]
        flagged = [own[annotator] for annotator in outcome.flagged if annotator in own]
        return replace(outcome, project=self.members[source], tasks=tasks, flagged=flagged)


def merge(members: Mapping[SourceId, Project], options: Options, *, title: str) -> Merged[SourceId]:
    """One project with every member's annotations. The members' own tasks are left as they are.

    The tasks of live projects get ids from their content, since decisions are stored by them. Those of
    files keep the id that they have in the first file that holds them.
    """
    sources = list(members)
    projects: list[Project] = list(members.values())
    is_live = isinstance(sources[0], int)
    names = [f"project-{source}" if is_live else str(source) for source in sources]
    config = projects[0].config
    check_same_controls(names, [project.config for project in projects])

    matching = match_tasks([list(project.tasks) for project in projects], config, options.match_by)
    groups = matching.groups
    people = People.identify(groups, names, [project.users for project in projects], options.user_ids)
    ids = _ids_by_content(groups, config) if is_live else _ids_by_first_source(groups, names)
    tasks = [_join(task_id, group, people, len(sources)) for task_id, group in zip(ids, groups, strict=True)]

    notes = [
        *dict.fromkeys(note for project in projects for note in project.notes),
        matching.note(),
        people.note,
    ]
    n_read = sum(len(copy.task.annotations) for group in groups for copy in group)
    if repeats := n_read - sum(len(task.annotations) for task in tasks):
        notes.append(f"Repeated in another source, and counted once: {counted(repeats, 'annotation')}.")
    places = {
        task_id: tuple(Place(sources[source], task.id, _is_annotated(task)) for source, task in group)
        for task_id, group in zip(ids, groups, strict=True)
    }
    user_ids: dict[SourceId, dict[AnnotatorId, AnnotatorId]] = {source: {} for source in sources}
    for (position, user_id), person in people.ids.items():
        if person is not None and user_id is not None:
            user_ids[sources[position]][person] = user_id
    return Merged(Project(title, config, tasks, people.users, notes), places, members, user_ids)


def _is_annotated(task: Task) -> bool:
    return bool(task.unreadable) or any(not annotation.was_cancelled for annotation in task.annotations)


def _ids_by_content(groups: _Groups, config: LabelingConfig) -> list[TaskId]:
    """Of tasks that display the same, the oldest has the bare digest, so that adding one renames no other."""
    ids: list[TaskId] = [""] * len(groups)
    seen: Counter[str] = Counter()
    for index in sorted(range(len(groups)), key=lambda index: min(copy.task.id for copy in groups[index])):
        task = min((copy.task for copy in groups[index]), key=lambda task: task.id)
        shown = fingerprint([look_up(task.data, name) for name in sorted(config.fields)])
        digest = f"t{blake2b(shown.encode(), digest_size=_DIGEST_BYTES).hexdigest()}"
        ids[index] = f"{digest}-{task.id}" if seen[digest] else digest
        seen[digest] += 1
    return ids


def _ids_by_first_source(groups: _Groups, names: Sequence[str]) -> list[TaskId]:
    owners: dict[TaskId, int] = {}
    for source, task in sorted((group[0] for group in groups), key=lambda copy: copy.source):
        owners.setdefault(task.id, source)
    firsts = (group[0] for group in groups)
    return [task.id if owners[task.id] == source else f"{names[source]}:{task.id}" for source, task in firsts]


def _join(task_id: TaskId, group: Sequence[Copy], people: People, n_sources: int) -> Task:
    def scoped(source: int) -> Callable[[Any], Any]:
        """Keeps apart the ids of different installations, and keeps their order."""
        return lambda number: number * n_sources + source if isinstance(number, int) else number

    annotations = []
    for source, annotation in _without_repeats(group, people):
        renumber = scoped(source)
        annotations.append(
            structs.replace(
                annotation,
                id=renumber(annotation.id),
                completed_by=people.ids.get((source, annotation.author)),
                parent_annotation=renumber(annotation.parent_annotation),
                parent_prediction=renumber(annotation.parent_prediction),
            )
        )
    return Task(
        id=task_id,
        data={name: value for copy in reversed(group) for name, value in copy.task.data.items()},
        annotations=annotations,
        predictions=[
            structs.replace(prediction, id=scoped(source)(prediction.id))
            for source, task in group
            for prediction in task.predictions
            if isinstance(prediction, Prediction)
        ],
        unreadable=next((copy.task.unreadable for copy in group if copy.task.unreadable), None),
    )


def _without_repeats(group: Sequence[Copy], people: People) -> Iterator[tuple[int, Annotation]]:
    """Of an annotation that was edited between two exports, the later form stays."""
    kept: dict[AnnotatorId | None, list[tuple[int, Annotation]]] = {}
    for source, task in group:
        for annotation in task.annotations:
            same_id = kept.setdefault(annotation.author, [])
            for position, (earlier, other) in enumerate(same_id):
                if earlier != source and people.is_repeat(other, earlier, annotation, source):
                    if (annotation.updated_at or "") > (other.updated_at or ""):
                        same_id[position] = (source, annotation)
                    break
            else:
                same_id.append((source, annotation))
    return (entry for entries in kept.values() for entry in entries)

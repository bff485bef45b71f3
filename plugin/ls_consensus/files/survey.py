"""What a source's results show of the controls that made them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Self

from ls_consensus.errors import ConsensusError
from ls_consensus.formats.tasks import Json, Result, Task
from ls_consensus.merging.configs import label_difference

_TASKS_KEPT = 2000
_EXAMPLES_KEPT = 50


@dataclass
class ControlUse:
    """How one control was used."""

    types: Counter[str] = field(default_factory=Counter)
    labels: dict[str, None] = field(default_factory=dict)
    has_several: bool = False
    has_paths: bool = False
    has_items: bool = False
    highest_rating: float = 0
    examples: list[tuple[Result, Json]] = field(default_factory=list)
    """Results, each with its task's data."""

    @property
    def tag(self) -> str:
        return self.types.most_common(1)[0][0]

    def add(self, result: Result, data: Json) -> None:
        self.types[result.type] += 1
        if len(self.examples) < _EXAMPLES_KEPT:
            self.examples.append((result, data))
        if result.item_index is not None:
            self.has_items = True
        entries: Any = result.value.get(result.type)
        if isinstance(entries, list):
            if len(entries) > 1:
                self.has_several = True
            for entry in entries:
                if isinstance(entry, str):
                    self.labels[entry] = None
                elif isinstance(entry, list):
                    self.has_paths = True
                    self.labels |= dict.fromkeys(map(str, entry))
        elif result.type == "rating" and isinstance(entries, int | float):
            self.highest_rating = max(self.highest_rating, entries)

    def absorb(self, other: "ControlUse") -> None:
        self.types += other.types
        self.labels |= other.labels
        self.has_several |= other.has_several
        self.has_paths |= other.has_paths
        self.has_items |= other.has_items
        self.highest_rating = max(self.highest_rating, other.highest_rating)
        self.examples += other.examples


@dataclass
class Survey:
    controls: dict[str, ControlUse] = field(default_factory=dict)
    data: list[Json] = field(default_factory=list)
    """Of the first tasks."""
    unreadable: str = ""
    """Why one of the tasks could not be read."""

    @classmethod
    def of(cls, tasks: Iterable[Task]) -> Self:
        survey = cls()
        controls = survey.controls
        for task in tasks:
            if len(survey.data) < _TASKS_KEPT:
                survey.data.append(task.data)
            if task.unreadable:
                survey.unreadable = f"task {task.id} cannot be read: {task.unreadable}"
            for annotation in task.annotations:
                for result in () if annotation.was_cancelled else annotation.result or ():
                    if name := result.from_name:
                        (controls.get(name) or controls.setdefault(name, ControlUse())).add(result, task.data)
        return survey

    @classmethod
    def joined(cls, surveys: Sequence[Self]) -> Self:
        """The data is that of the first source with any, since the others repeat it."""
        whole = cls(data=next((survey.data for survey in surveys if survey.data), []))
        for survey in surveys:
            for name, use in survey.controls.items():
                whole.controls.setdefault(name, ControlUse()).absorb(use)
        return whole


def compare_sources(surveys: Mapping[str, Survey], *, has_config: bool) -> list[str]:
    """Notes on how the sources' controls and labels differ. Without a config, a conflict is an error.

    That one annotator never used a label or a control is no conflict.
    """
    used = {name: survey for name, survey in surveys.items() if survey.controls}
    notes: dict[str, str] = {}
    for first, second in combinations(used, 2):
        for control, difference, is_conflict in _differences(first, used[first], second, used[second]):
            if is_conflict and not has_config:
                raise ConsensusError(
                    f"{first} and {second} do not fit together: {difference}. Rename the controls or "
                    "labels so that they agree, or, if they do, give the config with --config."
                )
            notes.setdefault(control, f"The sources differ: {difference}.")
    return list(notes.values())


def _differences(first: str, ours: Survey, second: str, theirs: Survey) -> Iterator[tuple[str, str, bool]]:
    """Each with its control, and whether it is a conflict."""
    if ours.controls.keys().isdisjoint(theirs.controls):
        yield "", f"{first} answers {list(ours.controls)}, and {second} {list(theirs.controls)}", True
    for name in {**ours.controls, **theirs.controls}:
        one, other = ours.controls.get(name), theirs.controls.get(name)
        if not one or not other:
            yield (
                name,
                f'"{name}" is used in {first if one else second}, but not in {second if one else first}',
                False,
            )
        elif one.tag != other.tag:
            yield name, f'"{name}" is <{one.tag}> in {first}, and <{other.tag}> in {second}', True
        elif (only_ours := one.labels.keys() - other.labels) and (
            only_theirs := other.labels.keys() - one.labels
        ):
            is_respelled = not {label.casefold() for label in only_ours}.isdisjoint(
                map(str.casefold, only_theirs)
            )
            are_disjoint = len(only_ours) == len(one.labels) > 1 and len(only_theirs) > 1
            difference = label_difference(name, first, set(one.labels), second, set(other.labels))
            yield name, difference, is_respelled or are_disjoint

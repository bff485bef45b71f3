"""Chooses the fields of the task data by which copies of a task are recognised."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.formats.config import LabelingConfig, look_up
from ls_consensus.formats.tasks import Task
from ls_consensus.merging.fingerprints import fingerprint

ROW_NUMBER = re.compile(
    r"|unnamed: ?\d+(\.\d+)?|_*index_*|idx|level_0|row(_?(number|num|id))?|#", re.IGNORECASE
)
"""The names that pandas, R and spreadsheets give to a column that merely counts rows."""
_BOOKKEEPING = re.compile(r"(.*[_ ])?(id|uuid|index|idx|row|order|batch|at|timestamp)|task", re.IGNORECASE)


class Fields:
    """The fingerprints of every source's tasks, field by field."""

    def __init__(self, sources: Sequence[Sequence[Task]]) -> None:
        self._sources = sources
        self._columns: dict[str, list[list[str]]] = {}
        self.names = list(dict.fromkeys(name for task in chain(*sources) for name in task.data))

    def column(self, name: str) -> list[list[str]]:
        """By source and task."""
        if name not in self._columns:
            self._columns[name] = [
                [fingerprint(look_up(task.data, name)) for task in tasks] for tasks in self._sources
            ]
        return self._columns[name]

    def keys(self, names: Sequence[str]) -> list[list[tuple[str, ...]]]:
        """By source and task."""
        columns = [self.column(name) for name in names]
        return [list(zip(*parts, strict=True)) for parts in zip(*columns, strict=True)]

    def is_everywhere(self, name: str) -> bool:
        return all(any(values) for values in self.column(name) if values)

    def describes_sources(self, name: str) -> bool:
        """Whether it is the same throughout each source, like the name of a batch or an assignee."""
        column = self.column(name)
        return all(len(set(values)) <= 1 for values in column) and any(len(values) > 1 for values in column)

    def with_partner(self, names: Sequence[str]) -> list[int]:
        """For each source, how many of its keys another source has too."""
        distinct = [set(keys) for keys in self.keys(names)]
        holders = Counter(chain(*distinct))
        return [sum(holders[key] > 1 for key in keys) for keys in distinct]


def content_fields(fields: Fields, config: LabelingConfig) -> list[str]:
    """The fields that make a task what it is. Tasks that differ in one are never merged."""
    shown = [name for name in config.fields if any(map(any, fields.column(name)))]
    if shown and not config.is_inferred:
        return sorted(shown)
    others = (
        name
        for name in fields.names
        if not (ROW_NUMBER.fullmatch(name) or _BOOKKEEPING.fullmatch(name) or fields.describes_sources(name))
    )
    return sorted({*shown, *others})


def choose_key(fields: Fields, content: Sequence[str]) -> list[str]:
    """The content that all sources have, and each other field on which its copies mostly agree.

    Such a field, say a document's number, tells apart two tasks that look alike. One that mostly
    disagrees is bookkeeping.
    """
    key = [name for name in content if fields.is_everywhere(name)]
    others = [
        name
        for name in fields.names
        if name not in content
        and not ROW_NUMBER.fullmatch(name)
        and fields.is_everywhere(name)
        and not fields.describes_sources(name)
    ]
    if not key:
        # Where each source has content under a name of its own, ids could only collide by accident.
        has_content = zip(*(map(any, fields.column(name)) for name in content), strict=True)
        if others and not (content and all(map(any, has_content))):
            return others
        raise ConsensusError(
            f"The sources have no field of content in common (between them: {', '.join(fields.names)}), so "
            "their tasks cannot be matched. Give it one name in all, or name a shared id with --match-by."
        )
    before = fields.with_partner(key)
    return key + [
        name
        for name in others
        if all(
            2 * now > then
            for now, then in zip(fields.with_partner([*key, name]), before, strict=True)
            if then
        )
    ]


def check_key(fields: Fields, key: Sequence[str]) -> None:
    for name in key:
        if not fields.is_everywhere(name):
            shared = ", ".join(filter(fields.is_everywhere, fields.names)) or "none"
            raise SettingError(
                f"Not every source has the field {name!r}. Give --match-by one that all have: {shared}."
            )

"""Plain tables of answers, with a row for each answer or a column for each annotator."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from ls_consensus.errors import ConsensusError
from ls_consensus.files import names, values
from ls_consensus.files.source import Source
from ls_consensus.files.tables.cells import CellReader
from ls_consensus.files.tables.grids import Grid
from ls_consensus.files.tables.layout import Layout, listed
from ls_consensus.formats.config import Control, LabelingConfig
from ls_consensus.formats.tasks import Annotation, Task
from ls_consensus.merging.key import ROW_NUMBER
from ls_consensus.printing import counted

_LINES_SHOWN = 5
_ONLY_CONTROL = "label"
_SUMS = {"Total", "TOTAL", "Totals", "Grand Total"}


@dataclass
class Table:
    name: str
    grid: Grid
    layout: Layout
    rows: dict[str, list[int]] = field(default_factory=dict)
    """By task, its positions in `annotators` and in each list of `answers`."""
    annotators: list[str] = field(default_factory=list)
    answers: dict[str, list[str]] = field(default_factory=dict)
    """By control."""
    fields: dict[str, dict[str, str]] = field(default_factory=dict)
    """By other column and task. Only columns that say one thing about each task are kept."""
    unread: list[str] = field(default_factory=list)
    """The other columns, which differ between the rows of a task."""
    nameless: list[int] = field(default_factory=list)
    """The lines that lack a task or an annotator."""

    @classmethod
    def read(cls, name: str, grid: Grid, layout: Layout) -> Self:
        table = cls(name, grid, layout)
        used = {layout.task, layout.annotator, *layout.labels, *layout.wide}
        table.fields = {
            each: {} for each in grid.header if each not in used and not ROW_NUMBER.fullmatch(each)
        }
        controls = layout.labels if len(layout.labels) > 1 else [_ONLY_CONTROL]
        table.answers = {control: [] for control in controls}
        table._read_rows()
        if not table.annotators:
            raise ConsensusError(f"{grid.place} has no answers under its header ({layout}). Check the file.")
        if layout.task and (content := names.find(table.unread, names.CONTENT)):
            table._check_names(layout.task, content)
        return table

    @property
    def key(self) -> set[str]:
        """The task's name, and its content too, since names that number the rows collide by accident."""
        return {self._task_field, *(name for name in self.fields if names.plain(name) in names.CONTENT)}

    @cached_property
    def _task_field(self) -> str:
        """Tasks may be named by their text. A mere name is not displayed: `spam_12` gives much away."""
        column = self.layout.task or ""
        return column if names.plain(column) in names.TEXT and values.is_prose(list(self.rows)) else "task"

    def _read_rows(self) -> None:
        layout, position = self.layout, {name: index for index, name in enumerate(self.grid.header)}
        task_at, annotator_at = (position[name] if name else None for name in (layout.task, layout.annotator))
        wide = [(name, position[name]) for name in layout.wide]
        long = list(zip(self.answers.values(), (position[name] for name in layout.labels), strict=False))
        # Equal cells share their memory.
        shared: dict[str, str] = {}
        for count, (line, cells) in enumerate(self.grid.rows(), 1):
            task = str(count) if task_at is None else cells[task_at].strip()
            annotator = self.name if annotator_at is None else cells[annotator_at].strip()
            if not task or not annotator or task in _SUMS:
                if any(map(str.strip, cells)):
                    self.nameless.append(line)
                continue
            rows = self.rows.setdefault(task, [])
            if long:
                rows.append(len(self.annotators))
                self.annotators.append(shared.setdefault(annotator, annotator))
            for answers, at in long:
                answers.append(shared.setdefault(cells[at], cells[at]))
            for name, at in wide:
                if cell := cells[at].strip():
                    rows.append(len(self.annotators))
                    self.annotators.append(name)
                    self.answers[_ONLY_CONTROL].append(shared.setdefault(cell, cell))
            if self.fields:
                self._keep_fields(task, {name: cells[position[name]] for name in self.fields})

    def _keep_fields(self, task: str, cells: Mapping[str, str]) -> None:
        for name, cell in cells.items():
            if cell and self.fields[name].setdefault(task, cell) != cell:
                del self.fields[name]
                self.unread.append(name)

    def _check_names(self, task: str, content: str) -> None:
        """A second row from one annotator replaces their first, unless it is about something else."""
        seen: dict[tuple[str, str], str] = {}
        for line, cells in self.grid.rows():
            row = dict(zip(self.grid.header, map(str.strip, cells), strict=True))
            answer = (row[task], row[self.layout.annotator] if self.layout.annotator else "")
            if row[task] and row[content] and seen.setdefault(answer, row[content]) != row[content]:
                raise ConsensusError(
                    f'{self.grid.place}, line {line:,}: "{task}" is {row[task]!r} again, but "{content}" '
                    "differs. Give each task its own name, or name a column that does with --task-column."
                )

    def tasks(self, readers: Mapping[str, CellReader]) -> Iterator[Task]:
        columns = [
            list(map(readers[control].results.__getitem__, cells)) for control, cells in self.answers.items()
        ]
        results = (
            columns[0]
            if len(columns) == 1
            else [[each for part in parts for each in part] for parts in zip(*columns, strict=True)]
        )

        for task, rows in self.rows.items():
            data = {name: cells[task] for name, cells in self.fields.items() if task in cells}
            data[self._task_field] = task
            annotations = [Annotation(completed_by=self.annotators[row], result=results[row]) for row in rows]
            yield Task(id=task, data=data, annotations=annotations)

    def notes(self) -> list[str]:
        notes = [f"{self.grid.place} was read as a table: {self.layout}."]
        if self.layout.wide and self.fields:
            notes[0] += (
                f" Not taken for annotators: {listed(list(self.fields))}; to change that, pass --wide."
            )
        if self.unread and not self.layout.wide:
            notes[0] += f" Not read: {listed(self.unread)}; for more answers, repeat --label-column."
        if self.nameless:
            lines = ", ".join(map(str, self.nameless[:_LINES_SHOWN]))
            notes.append(
                f"{self.grid.place}: left out {counted(len(self.nameless), 'row')} with no task, no "
                f"annotator or a total (line {lines})."
            )
        return notes


def table_sources(
    tables: Sequence[Table], config: LabelingConfig | None, answer_type: str | None
) -> list[Source]:
    """Tables are read together, so that a label has one spelling, and a column one type, in all of them."""
    readers = {}
    for name in dict.fromkeys(name for table in tables for name in table.answers):
        having = [table for table in tables if name in table.answers]
        by_task: dict[str, list[str]] = {}
        for table in having:
            for task, rows in table.rows.items():
                by_task.setdefault(task, []).extend(map(table.answers[name].__getitem__, rows))
        control = _control_for(name, having[0], config) if config else None
        has_commas = any(table.grid.has_decimal_commas for table in having)
        columns = having[0].layout.labels if len(having[0].answers) == 1 else [name]
        is_typed = not control and names.find(columns, names.TYPED)
        readers[name] = CellReader(
            name,
            list(by_task.values()),
            control,
            answer_type or ("text" if is_typed else None),
            has_decimal_commas=has_commas,
        )
    notes = [note for reader in readers.values() for note in reader.notes]

    def source(table: Table) -> Source:
        return Source(
            table.name, lambda: table.tasks(readers), [*table.notes(), *notes], frozenset(table.key)
        )

    return list(map(source, tables))


def _control_for(name: str, table: Table, config: LabelingConfig) -> Control:
    controls = {control.name: control for control in config.controls}
    column = table.layout.labels[0] if len(table.layout.labels) == 1 else name
    if column in controls or (len(controls) == 1 and len(table.answers) == 1):
        return controls.get(column) or config.controls[0]
    raise ConsensusError(
        f'{table.grid.place}: the config has no control "{column}". Name the column after one of '
        f"{listed(list(controls))}, or leave out --config."
    )

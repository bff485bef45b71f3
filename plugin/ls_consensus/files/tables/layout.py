"""Which columns of a plain table hold the task, the annotator and the answers."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.files import names, values
from ls_consensus.files.tables.grids import Grid
from ls_consensus.merging.key import ROW_NUMBER
from ls_consensus.printing import first_few

_ROWS_SAMPLED = 5000
_COLUMNS_SHOWN = 12
_NAME_CHARACTERS = 40
_LAST_PART = re.compile(r"\d{1,9}$|(?<=[_ ])[^_ ]+$")


class LayoutError(ConsensusError):
    """A table whose columns cannot be told."""


@dataclass(frozen=True)
class Columns:
    """What the user has said about the columns."""

    task: str | None = None
    annotator: str | None = None
    labels: Sequence[str] = ()
    wide: Sequence[str] = ()
    """One column for each annotator."""
    answer_type: str | None = None


@dataclass(frozen=True)
class Layout:
    task: str | None
    """None if each row is a task, known by its number."""
    annotator: str | None = None
    labels: Sequence[str] = ()
    wide: Sequence[str] = ()

    def __str__(self) -> str:
        task = f'task "{self.task}"' if self.task else "a task in each row"
        if self.wide:
            return f"{task}, annotators {listed(self.wide)}"
        annotator = f'annotator "{self.annotator}"' if self.annotator else "one annotator"
        return f"{task}, {annotator}, answers {listed(self.labels)}"


def find_layout(grid: Grid, given: Columns, controls: Sequence[str]) -> Layout:
    """`controls` are the names in the config, if there is one."""
    task = column_named(grid, given.task) if given.task else None
    if given.wide:
        wide = [column_named(grid, name) for name in given.wide]
        return Layout(task or _task_column([name for name in grid.header if name not in wide]), wide=wide)

    annotator = (
        column_named(grid, given.annotator) if given.annotator else names.find(grid.header, names.ANNOTATOR)
    )
    labels = [column_named(grid, name) for name in given.labels]
    free = [name for name in grid.header if name not in (task, annotator, *labels)]
    labels = labels or _label_columns(free, controls)
    sample = _sample(grid)
    if annotator:
        numbering = _numbering_columns(free, sample)
        task = task or _task_column([name for name in free if name not in (*labels, *numbering)])
        rest = [name for name in free if name != task and not ROW_NUMBER.fullmatch(name)]
        if task and (labels or len(rest) == 1):
            return Layout(task, annotator, labels or rest)
        raise _unclear(grid, "--label-column" if task else "--task-column")

    task = task or _task_column([name for name in free if name not in labels])
    others = {name: sample[name] for name in free if name not in (task, *labels)}
    wide = [] if given.labels else _annotator_columns(others)
    if len(wide) > 1 and (task or len(sample[wide[0]]) > 1):
        # Without a usual name, the first column still names the tasks if no two of its cells are alike.
        first = next((name for name in free if sample[name]), "")
        is_naming = first not in ("", *wide) and len(set(sample[first])) >= max(map(len, sample.values()))
        return Layout(task or (first if is_naming else None), wide=wide)
    if task and labels and 2 * len(set(sample[task])) > len(sample[task]):
        return Layout(task, None, labels)
    raise _unclear(grid, "--task-column, --annotator-column and --label-column")


def column_named(grid: Grid, name: str) -> str:
    if found := name if name in grid.header else names.find(grid.header, [names.plain(name)]):
        return found
    raise SettingError(f"{grid.place} has no column {name!r}. It has {listed(grid.header)}.")


def listed(columns: Sequence[str]) -> str:
    return first_few([f'"{name[:_NAME_CHARACTERS]}"' for name in columns], _COLUMNS_SHOWN)


def _sample(grid: Grid) -> dict[str, list[str]]:
    """By column, the first cells that are filled, in lower case."""
    rows = [cells for _, cells in islice(grid.rows(), _ROWS_SAMPLED)]
    return {
        name: [text for cells in rows if (text := cells[position].strip().casefold().removesuffix(".0"))]
        for position, name in enumerate(grid.header)
    }


def _numbering_columns(columns: Sequence[str], sample: dict[str, list[str]]) -> list[str]:
    """An `id` that never repeats numbers the rows, if the content does repeat."""
    content = names.find(columns, names.CONTENT)
    if not (content and _repeats(sample[content])):
        return []
    return [name for name in columns if not _repeats(sample[name])]


def _repeats(cells: Sequence[str]) -> bool:
    return len(set(cells)) < len(cells)


def _task_column(header: Sequence[str]) -> str | None:
    return names.find(header, (*names.TASK, *names.VAGUE_TASK, *names.CONTENT))


def _label_columns(header: Sequence[str], controls: Sequence[str]) -> list[str]:
    # Mechanical Turk puts "Answer." before the name of each field of its form.
    if found := [name for name in header if name in controls or name.startswith("Answer.")]:
        return found
    return [name] if (name := names.find(header, names.LABEL)) else []


def _annotator_columns(sample: dict[str, list[str]]) -> list[str]:
    """Annotators give the same labels as each other. A column of texts, dates or batch numbers does not."""
    candidates = {name: cells for name, cells in sample.items() if _may_name_annotator(name)}
    holders = Counter(label for cells in candidates.values() for label in set(cells))
    # A column that starts further down than the sample is kept: if it is empty, it adds nothing.
    alike = [
        name
        for name, cells in candidates.items()
        if 2 * sum(holders[cell] > 1 for cell in cells) >= len(cells)
    ]
    numeric = [name for name, cells in candidates.items() if cells and all(map(values.is_number, cells))]
    # Measurements seldom coincide.
    is_measured = len({cell for name in numeric for cell in candidates[name]}) > values.FEW_VALUES
    sharing = [name for name in alike if candidates[name]]
    if (
        is_measured
        and set(sharing) <= set(numeric)
        and all(len(set(candidates[name])) > values.FEW_VALUES for name in sharing)
    ):
        return [name for name in candidates if name in numeric or name in alike]
    if not sharing:
        return []
    # One who uses labels of their own still has a column named like the others: rater1, label_ann.
    stems = {_LAST_PART.sub("#", name) for name in sharing} - {*sharing}
    return [name for name in candidates if name in alike or _LAST_PART.sub("#", name) in stems]


def _may_name_annotator(column: str) -> bool:
    is_bookkeeping = ROW_NUMBER.fullmatch(column) or names.is_id(column) or names.is_remark(column)
    return not (is_bookkeeping or names.is_verdict(column) or names.plain(column) in names.CONTENT)


def _unclear(grid: Grid, flags: str) -> LayoutError:
    return LayoutError(
        f"{grid.place} is not a Label Studio export, and it is unclear what its columns hold: "
        f"{listed(grid.header)}. Name them with {flags}, or, if each annotator has a column, with --wide."
    )

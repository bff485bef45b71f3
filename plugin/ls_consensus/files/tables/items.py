"""The table given as `--items`: text or features for each task."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from ls_consensus.errors import ConsensusError
from ls_consensus.files import names, values
from ls_consensus.files.content import read_content
from ls_consensus.files.source import Source
from ls_consensus.files.tables.grids import Grid, read_grids
from ls_consensus.files.tables.layout import listed
from ls_consensus.formats.tasks import Json, Task
from ls_consensus.merging.key import ROW_NUMBER

_VECTOR = "features"
_GAPS = {"", "na", "n/a", "nan", "null"}
# A column with few values may be the answer in code. This many of them are rather counts or indicators.
_MANY_COLUMNS = 10


class Items:
    def __init__(self, path: Path, task_column: str | None, named: tuple[str, ...]) -> None:
        """`named` are the columns that the option `features` asks for."""
        grid = read_grids(path, read_content(path))[0]
        usual = (names.plain(task_column or "task"), *names.TASK, *names.VAGUE_TASK)
        self._path, self._key = path, names.find(grid.header, usual) or grid.header[0]
        rows = _rows_by_task(grid, grid.header.index(self._key))
        columns = {
            name: [cells[position] for cells in rows.values()]
            for position, name in enumerate(grid.header)
            if name != self._key and not ROW_NUMBER.fullmatch(name)
        }
        numbers = {name: found for name, cells in columns.items() if (found := _numbers(cells, grid))}
        self._vector = _safe_to_learn_from(
            {name: found for name, found in numbers.items() if name not in named}
        )
        fields = {
            name: numbers[name] if name in named and name in numbers else list(map(values.unpacked, cells))
            for name, cells in columns.items()
            if name not in self._vector
        }
        if self._vector:
            fields[_VECTOR] = list(map(list, zip(*(numbers[name] for name in self._vector), strict=True)))
        self._data: dict[str, Json] = {
            task: {name: cells[row] for name, cells in fields.items()} for row, task in enumerate(rows)
        }

    def add_to(self, source: Source) -> Source:
        ids = list(map(self._name_of, source.tasks()))
        n_found = sum(task in self._data for task in ids)
        if ids and not n_found:
            raise ConsensusError(
                f'{self._path}: the column "{self._key}" names no task of {source.name}, whose first is '
                f'{ids[0]!r}. Call the column that does "task".'
            )
        note = f"{self._path} describes {n_found:,} of the {len(ids):,} tasks of {source.name}."
        if self._vector:
            note += f" Its columns {listed(self._vector)} are features."

        def tasks() -> Iterator[Task]:
            for task in source.tasks():
                task.data = {**self._data.get(self._name_of(task), {}), **task.data}
                yield task

        return replace(source, tasks=tasks, notes=[*source.notes, note])

    def _name_of(self, task: Task) -> str:
        """The tasks of an export may carry the key in their data."""
        return str(task.data.get(self._key, task.id))


def _rows_by_task(grid: Grid, key: int) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for line, cells in grid.rows():
        if (task := cells[key].strip()) and rows.setdefault(task, cells) != cells:
            raise ConsensusError(
                f"{grid.place}, line {line:,} describes {task!r} anew. Keep one row for each task."
            )
    return rows


def _numbers(cells: list[str], grid: Grid) -> list[float]:
    """Empty unless the column is numeric. Gaps take its mean."""
    texts = [cell.strip().replace(",", ".") if grid.has_decimal_commas else cell.strip() for cell in cells]
    if not all(values.is_number(text) or text.lower() in _GAPS for text in texts):
        return []
    known = [float(text) for text in texts if text.lower() not in _GAPS]
    if len(known) in (0, len(texts)):
        return known
    mean = fmean(known)
    return [mean if text.lower() in _GAPS else float(text) for text in texts]


def _safe_to_learn_from(numbers: dict[str, list[float]]) -> list[str]:
    """With the answer among its features, a model would measure annotators against that, not each other."""
    innocent = [name for name in numbers if not (names.may_hold_answer(name) or names.is_id(name))]
    coded = {
        name
        for name in innocent
        if all(map(float.is_integer, numbers[name])) and len(set(numbers[name])) <= values.FEW_VALUES
    }
    safe = innocent if len(coded) >= _MANY_COLUMNS else [name for name in innocent if name not in coded]
    return safe if len(safe) > 1 else []

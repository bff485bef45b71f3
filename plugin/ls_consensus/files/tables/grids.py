"""CSV, TSV and workbooks as a header and rows of text."""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import Any, TypeAlias

import msgspec

from ls_consensus.errors import ConsensusError
from ls_consensus.files import names
from ls_consensus.files.content import check_size
from ls_consensus.formats.tasks import Json

Line: TypeAlias = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

MAX_WORKBOOK_CELLS = 50_000_000
_DELIMITERS = ",\t;|"
_ROWS_SAMPLED = 50
# Many programs write TSV without quoting. A cell such as `"Hi," she said` shows it.
_OPENS_WITH_QUOTATION = re.compile(rb'[\t\n]"[^"\t\n]++"[^"\t\r\n]')
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d{1,9})["'][^<>/]*>""")

# A cell may hold a mask or a whole document.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Grid:
    place: str
    """The file, and the sheet if there are several."""
    header: list[str]
    _lines: Callable[[], Iterable[Line]]
    _header_line: int
    sheet: str = ""
    has_decimal_commas: bool = False

    def rows(self, *, whole: bool = False) -> Iterator[Line]:
        """Those that are not empty, each as wide as the header. Unless `whole`, short ones are padded."""
        header, width, start = self.header, len(self.header), self._header_line
        for number, cells in self._lines():
            if number <= start or not any(cells) or cells == header:
                continue
            if len(cells) != width:
                if any(map(str.strip, cells[width:])) or (whole and len(cells) < width):
                    raise ConsensusError(
                        f"{self.place}, line {number:,} has {len(cells)} cells, but the header has {width}. "
                        "The file is cut off, or a cell that holds the separator lacks its quotes."
                    )
                cells = (cells + [""] * width)[:width]
            yield number, cells


def read_grids(path: Path, content: bytes) -> list[Grid]:
    """One grid, or one for each sheet that is not empty."""
    if content.startswith(_WORKBOOK):
        return _read_workbook(path, content)
    delimiter = max(_DELIMITERS, key=partial(_fit, content))
    lines = partial(_read_lines, path, content, delimiter)
    return [_grid(str(path), lines, has_decimal_commas=delimiter == ";")]


def grid_of_records(path: Path, records: Sequence[Json]) -> Grid:
    header = list(dict.fromkeys(name for record in records for name in record))
    rows = [[_cell_text(record.get(name)) for name in header] for record in records]
    return Grid(str(path), header, lambda: enumerate(rows, 1), 0)


def _grid(
    place: str, lines: Callable[[], Iterable[Line]], sheet: str = "", *, has_decimal_commas: bool = False
) -> Grid:
    trimmed = ((number, [cell.strip() for cell in cells]) for number, cells in lines())
    sample = list(islice((line for line in trimmed if any(line[1])), _ROWS_SAMPLED))
    if not sample:
        raise ConsensusError(f"{place} is empty. Export or save it again.")
    number, header = _find_header(sample)
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise ConsensusError(
            f"{place}, line {number} has two columns called {repeated[0]!r}. "
            "That line must be a header that names each column once."
        )
    return Grid(place, header, lines, number, sheet, has_decimal_commas)


def _find_header(sample: Sequence[Line]) -> Line:
    """Titles and remarks may stand above it. They are narrower than the table."""
    widths = [max(position for position, cell in enumerate(cells, 1) if cell) for _, cells in sample]
    usual_width = median_low(widths)
    wide = [line for line, width in zip(sample, widths, strict=True) if width >= usual_width]
    usual = (*names.TASK, *names.VAGUE_TASK, *names.ANNOTATOR)
    named = (line for line in wide if names.find(line[1], usual) and sum(map(bool, line[1])) > 1)
    return next(named, wide[0])


def _reader(content: bytes, delimiter: str) -> Any:
    is_unquoted = delimiter == "\t" and b"\t" in content and _OPENS_WITH_QUOTATION.search(content)
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")
    quotes = None if is_unquoted else '"'
    return csv.reader(text, delimiter=delimiter, quotechar=quotes, skipinitialspace=True, strict=True)


def _fit(content: bytes, delimiter: str) -> tuple[int, int]:
    """How many of the first rows this delimiter splits alike, and into how many cells."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error, UnicodeDecodeError):
        for cells in islice(_reader(content, delimiter), _ROWS_SAMPLED):
            widths[len(cells)] += 1
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def _read_lines(path: Path, content: bytes, delimiter: str) -> Iterator[Line]:
    reader, number = _reader(content, delimiter), 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except UnicodeDecodeError:
        raise ConsensusError(
            f'{path} is not UTF-8 text. Save it as UTF-8; in a spreadsheet, as "CSV UTF-8" or as .xlsx.'
        ) from None
    except csv.Error as error:
        raise ConsensusError(
            f"{path}, line {number:,} cannot be read ({error}). The file is cut off, or a quote is out of "
            "place. Export or save it again."
        ) from None


def _read_workbook(path: Path, content: bytes) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_workbook(path, content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: _sheet_rows(workbook.get_sheet_by_name(name, load_merged_cells=True))
            for name in workbook.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ConsensusError(
            f"{path} cannot be read as a workbook ({error}). Save it as .xlsx without a password, or as CSV. "
            "If it is a zip archive, unpack it."
        ) from None
    filled = {name: rows for name, rows in sheets.items() if rows} or {"": []}
    return [
        _grid(f"{path}, sheet {name}", partial(_sheet_lines, rows), name)
        if len(filled) > 1
        else _grid(str(path), partial(_sheet_lines, rows))
        for name, rows in filled.items()
    ]


def _check_workbook(path: Path, content: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could take all memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(path, unpacked=sum(part.file_size for part in archive.infolist()), packed=len(content))
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile("it holds no sheets")
        for part in archive.infolist():
            cells = _FILLED_CELL.findall(archive.read(part))
            height = max((int(row) for _, row in cells), default=0)
            width = max(map(_column_number, {column for column, _ in cells}), default=0)
            if height * width > MAX_WORKBOOK_CELLS:
                raise ConsensusError(
                    f"{path} has a sheet of {height:,} rows by {width:,} columns, over the limit of "
                    f"{MAX_WORKBOOK_CELLS:,} cells. Delete stray cells, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _sheet_rows(sheet: Any) -> list[list[Any]]:
    """A cell that is merged downwards, such as a task's name, counts in each of its rows."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _sheet_lines(rows: Sequence[Sequence[Any]]) -> Iterator[Line]:
    return ((number, list(map(_cell_text, row))) for number, row in enumerate(rows, 1))


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, list | dict):
        return msgspec.json.encode(cell).decode()
    return "" if cell is None else str(cell)

"""Lines of cells as CSV, TSV or a workbook, in which no cell can run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias, TypeVar

import msgspec

from ls_consensus.errors import ConsensusError

Lines: TypeAlias = Iterable[Sequence[Any]]
_Entry = TypeVar("_Entry")

_PER_BATCH = 1000
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# A spreadsheet keeps 15 digits of a number, so a longer id must be text.
_LARGEST_EXACT = 10**15


def sheet(lines: Lines, format_name: str) -> Iterator[bytes]:
    """The content of a `csv`, `tsv` or `xlsx` file, in pieces."""
    if format_name == "xlsx":
        yield _workbook(lines)
        return
    for batch in batches(lines):
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t" if format_name == "tsv" else ",")
        writer.writerows([_defused(_flat(cell)) for cell in line] for line in batch)
        yield text.getvalue().encode()


def batches(entries: Iterable[_Entry]) -> Iterator[list[_Entry]]:
    remaining = iter(entries)
    while batch := list(islice(remaining, _PER_BATCH)):
        yield batch


def _flat(cell: Any) -> Any:
    return msgspec.json.encode(cell).decode() if isinstance(cell, list | dict) else cell


def _defused(cell: Any) -> Any:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def _workbook(lines: Lines) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"constant_memory": True, "nan_inf_to_errors": True}) as workbook:
        page = workbook.add_worksheet()
        page.freeze_panes(1, 0)
        for row, line in enumerate(lines):
            for column, cell in enumerate(map(_flat, line)):
                is_text = isinstance(cell, str) or (isinstance(cell, int) and abs(cell) >= _LARGEST_EXACT)
                if page.write_string(row, column, str(cell)) if is_text else page.write(row, column, cell):
                    raise ConsensusError(
                        f"Row {row + 1:,}, column {column + 1:,} does not fit a workbook, which holds "
                        "1,048,576 rows, 16,384 columns and 32,767 characters a cell. Write CSV instead."
                    )
    return content.getvalue()

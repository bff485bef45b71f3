"""Numbers as spreadsheets write them, with either decimal mark, grouped digits and accountants' signs."""

import re
from collections.abc import Collection
from unicodedata import normalize

from ls_consensus.files import values

_SIGNED = re.compile(r"\((.+)\)|(.+)-")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d+)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. ']\d{3})+(,\d+)?"),
}


def read_numbers(cells: Collection[str], mark: str) -> dict[str, float]:
    """The value of each cell that is a number with this decimal mark."""
    return {cell: number for cell in cells if (number := _number(cell, mark)) is not None}


def _number(cell: str, mark: str) -> float | None:
    text = normalize("NFKC", cell).strip().replace("\N{MINUS SIGN}", "-")
    if negative := _SIGNED.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(rf"[^\d+\-{mark}]", "", text)
    elif mark == "," and "." in text:
        return None
    text = text.replace(mark, ".")
    return float(text) if values.is_number(text) else None

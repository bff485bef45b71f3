"""What the typed cells of a table's column mean: labels, several labels, numbers or text."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from statistics import fmean
from typing import Any
from unicodedata import normalize

from ls_consensus.errors import ConsensusError
from ls_consensus.files import values
from ls_consensus.files.tables.numbers import read_numbers
from ls_consensus.files.writing.rows import LABEL_SEPARATOR
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result
from ls_consensus.printing import first_few

_TAGS = {
    "choice": "choices",
    "multiple": "choices",
    "number": "number",
    "rating": "rating",
    "text": "textarea",
}
_ZERO_FRACTION = re.compile(r"(-?(?:0|[1-9]\d*))\.0+")
# Up to this many distinct numbers are taken for the codes of classes or the points of a scale.
_MOST_CODES = 11
# Measurements of one task differ by less than this share of what those of different tasks do. Codes do not.
_NEAR = 0.75
_NUMERIC_SHARE = 0.9
_SPELLINGS_SHOWN = 5


class CellReader:
    def __init__(
        self,
        name: str,
        by_task: Sequence[Sequence[str]],
        control: Control | None,
        answer_type: str | None,
        *,
        has_decimal_commas: bool,
    ) -> None:
        """`by_task` holds the cells of each task. The type comes from the flag, the control or the cells."""
        self._counts = Counter(chain.from_iterable(by_task))
        self._numbers = self._read_numbers(has_decimal_commas)
        self._type = answer_type or (_type_of(control) if control else self._infer_type(by_task))
        self._spellings: dict[str, str] = {}
        for option in control.descendants() if control else ():
            for written in (option.attributes.get("value", ""), option.stored_value):
                self._spellings[_folded(written)] = option.stored_value
        self._respelled: dict[str, str] = {}
        trimmed: Counter[str] = Counter()
        for cell, count in self._counts.items():
            trimmed[cell.strip()] += count
        self.results = {
            cell: [Result(from_name=control.name if control else name, type=_TAGS[self._type], value=value)]
            if (value := self._value(cell))
            else []
            for cell in sorted(self._counts, key=lambda cell: -trimmed[cell.strip()])
        }
        """By cell. The commonest spelling of a label stands for the others."""

    @property
    def notes(self) -> list[str]:
        pairs = [f"{typed!r} as {label!r}" for typed, label in self._respelled.items()]
        notes = [f"Labels were respelled: {first_few(pairs, _SPELLINGS_SHOWN)}."] if pairs else []
        alike: dict[str, list[str]] = {}
        for label in dict.fromkeys(self._spellings.values()):
            letters = "".join(filter(str.isprintable, normalize("NFKC", label).casefold()))
            alike.setdefault(letters.replace(" ", "").rstrip("."), []).append(label)
        doubtful = [" and ".join(map(repr, labels)) for labels in alike.values() if len(labels) > 1]
        return notes + [
            f"The labels {labels} count as different. If they are one, spell them alike."
            for labels in doubtful[:_SPELLINGS_SHOWN]
        ]

    def _value(self, typed: str) -> Json | None:
        if not (cell := typed.strip()):
            return None
        if self._type == "text":
            return {"text": [cell]}
        if self._type in ("number", "rating"):
            # What is no number is passed on as it is, to be reported with its task.
            return {self._type: self._numbers.get(typed, cell)}
        labels = _several(cell) if self._type == "multiple" else [cell]
        return {"choices": [self._spelling(label) for label in labels]}

    def _spelling(self, typed: str) -> str:
        # pandas writes the class 1 as 1.0 in a column that has gaps.
        bare = whole[1] if (whole := _ZERO_FRACTION.fullmatch(typed)) and whole[1] in self._counts else typed
        label = self._spellings.setdefault(_folded(bare), bare)
        if label != typed:
            self._respelled[typed] = label
        return label

    def _read_numbers(self, has_decimal_commas: bool) -> dict[str, float]:
        """By the decimal mark that explains more cells. If both explain all, the file's separator decides."""
        with_points, with_commas = (read_numbers(self._counts, mark) for mark in ".,")
        if len(with_points) == len(with_commas):
            return (
                with_commas
                if has_decimal_commas and any("," in cell for cell in with_commas)
                else with_points
            )
        return max(with_points, with_commas, key=len)

    def _infer_type(self, by_task: Sequence[Sequence[str]]) -> str:
        filled = {cell: count for cell, count in self._counts.items() if cell.strip()}
        numbers = self._numbers
        n_numbers = sum(filled[cell] for cell in numbers)
        if numbers and n_numbers >= _NUMERIC_SHARE * sum(filled.values()):
            measured = [[numbers[cell] for cell in cells if cell in numbers] for cells in by_task]
            return "number" if _are_measurements(measured) else "choice"
        if values.is_typed([cells[0] for cells in by_task if cells]) and not _share_parts(filled):
            return "text"
        return "multiple" if any(_several(cell.strip()) != [cell.strip()] for cell in filled) else "choice"


def _type_of(control: Control) -> str:
    if control.is_multiple:
        return "multiple"
    for answer_type, tag in _TAGS.items():
        if tag == control.tag:
            return answer_type
    raise ConsensusError(
        f'A plain table cannot hold answers to <{control.tag}> "{control.name}". Export as JSON.'
    )


def _are_measurements(by_task: Sequence[Sequence[float]]) -> bool:
    numbers = list(chain.from_iterable(by_task))
    distinct = set(numbers)
    if not all(number.is_integer() for number in distinct):
        return len(distinct) > min(_MOST_CODES, len(numbers) / 2)
    if len(distinct) <= _MOST_CODES:
        return False
    within = [abs(one - other) for answers in by_task for one, other in pairwise(answers) if one != other]
    far_off = numbers[len(numbers) // 2 :] + numbers[: len(numbers) // 2]
    between = [abs(one - other) for one, other in zip(numbers, far_off, strict=True) if one != other]
    return min(distinct) < -1 or bool(within and between and fmean(within) < _NEAR * fmean(between))


def _share_parts(cells: dict[str, int]) -> bool:
    """Whether the cells are combinations of fewer labels."""
    return len({label for cell in cells for label in _several(cell)}) < len(cells) / 2


def _several(cell: str) -> list[str]:
    listed: Any = values.unpacked(cell)
    parts = map(str, listed) if isinstance(listed, list) else cell.split(LABEL_SEPARATOR)
    return [label for part in parts if (label := part.strip())]


def _folded(label: str) -> str:
    return " ".join(normalize("NFC", label).casefold().split())

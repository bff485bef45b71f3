"""What sort of thing a cell, or a field across all tasks, holds."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

_ADDRESS = re.compile(r"(?:[a-z][a-z0-9-]*://|/|data:)\S+|\S*/upload/\d+/.+")
_MEDIA = {
    "image": re.compile(r"\.(jpe?g|png|gif|webp|bmp|tiff?|svg)(\?|$)|^data:image/", re.IGNORECASE),
    "audio": re.compile(r"\.(wav|mp3|flac|ogg|m4a|aiff?)(\?|$)", re.IGNORECASE),
    "video": re.compile(r"\.(mp4|webm|mov|avi)(\?|$)", re.IGNORECASE),
}
# With a leading zero it is a code, such as 007.
_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9]\d{0,14})(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,2})?", re.ASCII)
_LETTER = re.compile(r"[^\W\d_]")
# Thai, Japanese and Chinese are written without spaces.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{4}")
_OPENING = 200
_SELDOM_REPEATED = 0.8
_LONGEST_LABEL = 30
FEW_VALUES = 20
"""A field with no more distinct values than this may be a list of classes."""


def is_address(value: Any) -> bool:
    return isinstance(value, str) and _ADDRESS.fullmatch(value) is not None


def medium_of(value: Any) -> str | None:
    """`image`, `audio` or `video`, if the value names such a file."""
    if not isinstance(value, str):
        return None
    return next((medium for medium, pattern in _MEDIA.items() if pattern.search(value)), None)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_prose(values: Sequence[Any]) -> bool:
    """Whether these are mostly texts of several words that seldom repeat, unlike the names of classes."""
    texts = [value for value in values if isinstance(value, str) and value]
    distinct = set(texts)
    return 2 * len(distinct) > len(texts) and 2 * sum(map(_has_words, distinct)) > len(distinct)


def is_typed(answers: Sequence[str]) -> bool:
    """Whether these answers, one for each task, were typed rather than picked from a list."""
    distinct = set(answers)
    if len(distinct) > FEW_VALUES:
        return len(distinct) > _SELDOM_REPEATED * len(answers) and is_prose(answers)
    return is_prose(answers) and all(len(text) > _LONGEST_LABEL or "\n" in text for text in distinct)


def unpacked(cell: Any) -> Any:
    """The list or object that a cell holds as JSON, or else the cell."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(cell)
    return cell


def _has_words(text: str) -> bool:
    opening = text[:_OPENING]
    words = list(filter(_LETTER.search, opening.split()))
    return len(words) > 1 or _UNSPACED.search(opening) is not None

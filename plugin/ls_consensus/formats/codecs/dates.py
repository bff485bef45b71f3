"""DateTime. An answer stays the text that the editor wrote, and is read only to place it in time."""

import re
from datetime import datetime, timedelta
from functools import cache

from crowd_consensus import Numeric
from crowd_consensus.aggregator import Aggregator
from ls_consensus.formats.codecs.base import ValueCodec, classifier
from ls_consensus.formats.codecs.d3_time import python_format
from ls_consensus.formats.codecs.derived import derived
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result
from ls_consensus.options import Options

_DATE_AND_TIME = "%m/%d/%Y, %I:%M:%S %p"
# What the editor writes without a `format`, and what imports and pre-annotations tend to hold.
_PLAIN_FORMATS = ("%Y-%m-%dT%H:%M", "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m", "%Y")
_TIME_FORMATS = ("%H:%M", "%H:%M:%S")
# A format without a year must still be able to say 29 February.
_LEAP_YEAR = 2000


class DateTime(ValueCodec[str]):
    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._is_time = control.attributes.get("only") == "time"
        own = python_format(control.attributes.get("format", ""), c=_DATE_AND_TIME)
        self._formats = _TIME_FORMATS if self._is_time else tuple(filter(None, (own, *_PLAIN_FORMATS)))
        self._is_ordered = _can_read(self._formats[0])
        self._place = cache(self._read)

    def decode(self, result: Result, data: Json) -> str | None:
        # A year that was picked without its month is stored as a number.
        if not isinstance(value := result.value.get("datetime"), str | int):
            raise ValueError("its `datetime` is not text")
        if (text := str(value).strip()) and self._is_ordered:
            self._place(text)
        return str(value) if text else None

    def encode(self, answer: str, data: Json) -> Json:
        return {"datetime": answer}

    def aggregator(self, options: Options) -> Aggregator[str]:
        if not self._is_ordered:
            return classifier(options)
        return derived(Numeric, options, key=self._place, unit="minutes" if self._is_time else "days")

    def _read(self, text: str) -> float:
        for pattern in self._formats:
            try:
                elapsed = _parse(text.strip(), pattern) - datetime.min
            except ValueError:
                continue
            return elapsed.seconds / 60 if self._is_time else elapsed / timedelta(days=1)
        raise ValueError(f'its `datetime` does not follow the format "{self._formats[0]}"')


def codec_for(control: Control) -> DateTime:
    return DateTime(control)


def _parse(text: str, pattern: str) -> datetime:
    if not re.search("%[YyG]", pattern):
        text, pattern = f"{_LEAP_YEAR} {text}", f"%Y {pattern}"
    # The zone is that of the annotator's browser, and says nothing of what they picked.
    return datetime.strptime(text, pattern).replace(tzinfo=None)


def _can_read(pattern: str) -> bool:
    """False for formats that Python cannot read back, such as quarters."""
    try:
        _parse(datetime.fromisoformat("2000-01-02T03:04+00:00").strftime(pattern), pattern)
    except (ValueError, re.error):
        return False
    return True

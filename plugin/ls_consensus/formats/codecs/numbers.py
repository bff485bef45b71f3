"""Rating and Number."""

import math
from typing import Any

from crowd_consensus import Numeric, Ordinal
from crowd_consensus.aggregator import Aggregator
from crowd_consensus.classification.numbers.numeric import LARGEST_NUMBER
from ls_consensus.formats.codecs.base import ValueCodec
from ls_consensus.formats.codecs.derived import derived
from ls_consensus.formats.config import Control
from ls_consensus.formats.tasks import Json, Result
from ls_consensus.options import Options

_DEFAULT_MAX_RATING = 5


class Rating(ValueCodec[int]):
    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._highest = _setting(control, "maxrating") or _DEFAULT_MAX_RATING

    def decode(self, result: Result, data: Json) -> int | None:
        # Clearing the stars leaves a rating of 0.
        if not (rating := _number(result, "rating")):
            return None
        if not (rating.is_integer() and 1 <= rating <= self._highest):
            raise ValueError(f"its rating is not a whole number from 1 to {self._highest:g}")
        return int(rating)

    def encode(self, answer: int, data: Json) -> Json:
        return {"rating": int(answer)}

    def aggregator(self, options: Options) -> Aggregator[int]:
        return derived(Ordinal, options)


class Number(ValueCodec[float]):
    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._low, self._high = _setting(control, "min"), _setting(control, "max")

    def decode(self, result: Result, data: Json) -> float | None:
        number = _number(result, "number")
        if number is None:
            return None
        if (self._low is not None and number < self._low) or (self._high is not None and number > self._high):
            raise ValueError("its number is outside the control's `min` and `max`")
        return number

    def encode(self, answer: float, data: Json) -> Json:
        return {"number": int(answer) if answer.is_integer() and abs(answer) < 2**53 else answer}

    def aggregator(self, options: Options) -> Aggregator[float]:
        return derived(Numeric, options, step=_setting(self.control, "step"))

    def similarity(self, first: float, second: float) -> float:
        """1 minus the error, as a share of the control's range or else of the larger number."""
        if first == second:
            return 1.0
        size = (
            max(abs(first), abs(second))
            if self._low is None or self._high is None
            else self._high - self._low
        )
        return max(1 - abs(first - second) / size, 0.0)

    def describe(self, answer: float) -> str:
        return f"{answer:.15g}"


def codec_for(control: Control) -> ValueCodec[Any]:
    return Rating(control) if control.tag == "rating" else Number(control)


def _number(result: Result, key: str) -> float | None:
    if key in result.value and result.value[key] in (None, ""):
        return None
    number = _to_float(result.value.get(key))
    if not abs(number) <= LARGEST_NUMBER:
        raise ValueError(f"its `{key}` is not a number within ±{LARGEST_NUMBER:g}")
    return number


def _setting(control: Control, attribute: str) -> float | None:
    """None if it is missing or no number, as with `step="any"`."""
    number = _to_float(control.attributes.get(attribute))
    return number if math.isfinite(number) else None


def _to_float(value: Any) -> float:
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan

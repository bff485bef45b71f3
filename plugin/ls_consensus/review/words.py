"""Results, task data and times in a few words."""

import time
from collections.abc import Iterator
from typing import Any

from ls_consensus.formats.tasks import Result

_SHORT = 160
_QUOTE = 40


def shortened(text: str, length: int = _SHORT) -> str:
    """One line of at most this many characters."""
    line = " ".join(text[: 4 * length].split())
    return line if len(line) <= length and len(text) <= 4 * length else f"{line[: length - 1].rstrip()}…"


def texts_in(value: Any) -> Iterator[str]:
    """The strings and numbers in a JSON value, in order, however deep it is nested."""
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, list | dict):
            waiting += reversed(each.values() if isinstance(each, dict) else each)
        elif each is not None:
            yield str(each)


def labels_of(results: list[Result]) -> list[str]:
    """The labels that the results of one region give it."""
    drawn, *attached = results
    # A Taxonomy labels a region only if it drew it. Otherwise it answers a question about it.
    listed = [drawn.value.get("taxonomy")] + [
        value
        for result in (drawn, *attached)
        for key, value in result.value.items()
        if key.endswith("labels")
    ]
    labels = (" / ".join(texts_in(label)) for each in listed if isinstance(each, list) for label in each)
    return list(dict.fromkeys(labels))


def name_region(results: list[Result]) -> str:
    """Such as `City “Lisbon”`. The first result holds the geometry."""
    name, text = " + ".join(labels_of(results)) or "Region", results[0].value.get("text")
    return f"{name} “{shortened(text, _QUOTE)}”" if isinstance(text, str) else name


def day(moment: float) -> str:
    return time.strftime("%d %b %Y", time.gmtime(moment)).removeprefix("0")


def date(moment: float) -> str:
    return f"{day(moment)}, {time.strftime('%H:%M', time.gmtime(moment))} UTC"

"""The editor formats times with d3, some of whose directives differ from Python's."""

import re

DIRECTIVE = re.compile(r"%[-_0]?(.)")
_IN_PYTHON = {"e": "%d", "L": "%f", "x": "%m/%d/%Y", "X": "%I:%M:%S %p", "Z": "%z"}


def python_format(d3_format: str, **directives: str) -> str:
    """The same format for `strptime` and `strftime`. `directives` are further translations, by letter."""
    known = _IN_PYTHON | directives
    return DIRECTIVE.sub(lambda found: known.get(found[1], f"%{found[1]}"), d3_format)

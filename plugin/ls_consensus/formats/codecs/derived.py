"""Sets up the methods that build on a single-label one."""

from typing import Any, TypeVar

from crowd_consensus.classification import METHODS
from crowd_consensus.classification.derived import Derived
from ls_consensus.options import Options

_Method = TypeVar("_Method", bound=Derived[Any])


def derived(method: type[_Method], chosen: Options, **settings: Any) -> _Method:
    return method(
        classifier=chosen.method_among(METHODS, default="aefn"),
        novice_below=chosen.novice_below,
        disputed_below=chosen.disputed_below,
        **settings,
    )

"""The options of a project. Each is declared once, for flags, the environment and `extra_params` alike."""

import pkgutil
import time
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal, Self, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta

from ls_consensus.errors import SettingError
from ls_consensus.schedule import next_time

_OPERATOR_ONLY = {"operator_only": True}
"""Any member of a project can edit its `extra_params`, so these options are refused there."""


class Options(msgspec.Struct, kw_only=True, frozen=True):
    method: Annotated[
        tuple[str, ...],
        Meta(
            description="For classes: aefn (default), aefn-paper, gmm-mapml, map-ml, dawid-skene or "
            "majority. For structured answers: auto (default), fuse, medoid, exemplar or plain-medoid. "
            "One of each may be given."
        ),
    ] = ()
    min_annotators: Annotated[
        int, Meta(ge=1, description="Publish a consensus for tasks with at least this many annotators.")
    ] = 2
    novice_below: Annotated[
        float, Meta(ge=0, le=1, description="The skill under which an annotator may be flagged.")
    ] = 0.5
    disputed_below: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        Meta(description="The confidence under which a task is disputed. By default it suits each control."),
    ] = None
    trust_ground_truth: Annotated[bool, Meta(description="Take annotations marked ground truth as gold.")] = (
        False
    )
    reviewers: Annotated[
        tuple[str, ...],
        Meta(description="Ids or emails of people whose annotations are gold.", extra=_OPERATOR_ONLY),
    ] = ()
    models: Annotated[
        tuple[str, ...], Meta(description="Model versions whose predictions vote like annotators.")
    ] = ()
    features: Annotated[
        tuple[str, ...],
        Meta(
            description="Fields of the task data to learn from, beside displayed text and lists of numbers."
        ),
    ] = ()
    similarity: Annotated[
        tuple[str, ...],
        Meta(
            description="Your own similarity for a structured control, as CONTROL=module:function.",
            extra=_OPERATOR_ONLY,
        ),
    ] = ()
    match_by: Annotated[
        tuple[str, ...],
        Meta(description="Fields of the task data that identify a task across projects or files."),
    ] = ()
    user_ids: Annotated[
        Literal["auto", "shared", "separate"],
        Meta(
            description="Whether one user id in several projects or files is one person (shared), "
            "several (separate), or is judged by its annotations (auto)."
        ),
    ] = "auto"
    annotator_tabs: Annotated[
        int,
        Meta(
            ge=0,
            le=50,
            description="Add a tab for each flagged annotator, up to this many. Every member sees the names.",
        ),
    ] = 0
    schedule: Annotated[
        str,
        Meta(description="When `serve` syncs a connected project: an interval, a cron line, or off."),
    ] = "1h"

    @classmethod
    def from_layers(cls, *layers: Mapping[str, Any]) -> Self:
        """Combine values by option name, as typed or as JSON. A later layer beats an earlier one."""
        values = {name: value for layer in layers for name, value in layer.items()}
        options = cls(**{name: _convert(name, value) for name, value in values.items()})
        options._check_methods()
        next_time(options.schedule, time.time())
        return options

    def method_among(self, methods: Collection[str], *, default: str) -> str:
        return next((name for name in self.method if name in methods), default)

    def similarity_for(self, control: str) -> Callable[[Any, Any], float] | None:
        for entry in self.similarity:
            name, _, path = entry.rpartition("=")
            if name in ("", control):
                try:
                    function: Callable[[Any, Any], float] = pkgutil.resolve_name(path)
                except (ImportError, AttributeError, ValueError) as error:
                    raise SettingError(
                        f"The similarity {path} cannot be imported ({error}). Write it as module:function, "
                        "with the module installed or on PYTHONPATH."
                    ) from None
                return function
        return None

    def _check_methods(self) -> None:
        if not self.method:
            return
        from crowd_consensus import classification, structured

        known = [*classification.METHODS, *structured.METHODS]
        if unknown := [name for name in self.method if name not in known]:
            raise SettingError(f"There is no method {unknown[0]!r}. Choose from {', '.join(known)}.")


_DECLARED = get_type_hints(Options, include_extras=True)


def describe(name: str) -> str:
    return str(get_args(_DECLARED[name])[1].description)


def is_operator_only(name: str) -> bool:
    return name in _DECLARED and get_args(_DECLARED[name])[1].extra == _OPERATOR_ONLY


def _convert(name: str, value: Any) -> Any:
    if name not in _DECLARED:
        raise SettingError(f"There is no option {name!r}. Choose from {', '.join(_DECLARED)}.")
    if get_origin(get_args(_DECLARED[name])[0]) is tuple:
        entries = value if isinstance(value, list | tuple) else str(value).split(",")
        value = [text for entry in entries if (text := str(entry).strip())]
    try:
        return msgspec.convert(value, _DECLARED[name], strict=False)
    except msgspec.ValidationError as error:
        raise SettingError(f"The option {name} cannot be {value!r}. {error}.") from None

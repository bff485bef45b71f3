"""Whether a control was asked, given what was chosen in the others."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from ls_consensus.formats.config import Condition, Control
from ls_consensus.formats.tasks import Result

_CHOICE_TYPES = ("choices", "taxonomy")


def is_asked(control: Control, results: Iterable[Result]) -> bool:
    """Whether the editor would submit this control beside these results."""
    choices = [each for each in results if each.type in _CHOICE_TYPES and each.from_name != control.name]
    return all(_holds(condition, choices) for condition in control.conditions)


class RegionChoices:
    """The choices among some results, by the region that they speak for."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._on_task: list[Result] = []
        self._on_region: defaultdict[str | int | None, list[Result]] = defaultdict(list)
        for result in results:
            if result.type in _CHOICE_TYPES:
                # A choice made on a region repeats its geometry, and speaks for that region alone.
                is_on_task = result.value.keys() == {result.type}
                (self._on_task if is_on_task else self._on_region[result.id]).append(result)

    def of(self, region: str | int | None) -> list[Result]:
        return [*self._on_task, *self._on_region[region]]


def applies_to(control: Control, labels: Collection[str]) -> bool:
    """Whether a per-region control is asked of a region with these labels."""
    return not control.when_labels or not control.when_labels.isdisjoint(labels)


def in_asking_order(controls: Collection[Control]) -> list[Control]:
    """Each control after those that its conditions look at, and per-region controls after all regions."""
    by_name = {control.name: control for control in controls}

    def depth(control: Control, seen: frozenset[str]) -> int:
        parents = (by_name.get(condition.control or "") for condition in control.conditions)
        depths = [depth(each, seen | {control.name}) for each in parents if each and each.name not in seen]
        return 1 + max(depths, default=0) if control.conditions else 0

    return sorted(controls, key=lambda control: (control.per_region, depth(control, frozenset())))


def _holds(condition: Condition, choices: list[Result]) -> bool:
    picked = set().union(*(each.picked() for each in choices if condition.control in (None, each.from_name)))
    return bool(picked & condition.values if condition.values else picked) == condition.selected

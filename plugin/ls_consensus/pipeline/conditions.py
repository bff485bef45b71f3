"""Whether a control was asked, given what was chosen in the others."""

from collections.abc import Collection, Iterable

from ls_consensus.formats.config import Condition, Control
from ls_consensus.formats.tasks import Result

_CHOICE_TYPES = ("choices", "taxonomy")


def is_asked(control: Control, results: Iterable[Result], region: str | int | None = None) -> bool:
    """Whether the editor would submit this control beside these results, for the task or for one region."""
    others = [result for result in results if result.from_name != control.name]
    return all(_holds(condition, others, region) for condition in control.conditions)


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


def _holds(condition: Condition, results: list[Result], region: str | int | None) -> bool:
    choices = [
        result
        for result in results
        if result.type in _CHOICE_TYPES
        and condition.control in (None, result.from_name)
        # A choice made on a region repeats its geometry, and speaks for that region alone.
        and (region is None or result.id == region or result.value.keys() == {result.type})
    ]
    picked = set().union(*(result.picked() for result in choices))
    return bool(picked & condition.values if condition.values else picked) == condition.selected

"""Checks that the sources asked the same questions."""

from collections.abc import Iterator, Sequence

from ls_consensus.errors import ConsensusError
from ls_consensus.formats.config import Control, LabelingConfig
from ls_consensus.printing import first_few

_LABELS_SHOWN = 10
# These change what an answer means, unlike colours, hotkeys and layout.
_MEANINGFUL = {"choice": "single", "perregion": "false", "peritem": "false", "maxrating": "5"}


def check_same_controls(names: Sequence[str], configs: Sequence[LabelingConfig]) -> None:
    for name, config in zip(names[1:], configs[1:], strict=True):
        if differences := list(_differences(names[0], configs[0], name, config)):
            raise ConsensusError(
                f"{names[0]} and {name} do not have the same labeling config:\n  "
                + "\n  ".join(differences)
                + "\nGive them the same controls and labels, or aggregate each on its own."
            )


def label_difference(control: str, first: str, ours: set[str], second: str, theirs: set[str]) -> str:
    sides = ((first, ours - theirs), (second, theirs - ours))
    return f'"{control}": ' + "; ".join(f"only {name} has {_listed(own)}" for name, own in sides if own)


def _differences(first: str, ours: LabelingConfig, second: str, theirs: LabelingConfig) -> Iterator[str]:
    our_controls = {control.name: control for control in ours.controls}
    their_controls = {control.name: control for control in theirs.controls}
    for name in sorted({*our_controls, *their_controls}):
        one, other = our_controls.get(name), their_controls.get(name)
        if not one or not other:
            yield f'"{name}" is only in {first if one else second}'
        elif _spelled(one) != _spelled(other):
            yield f'"{name}" is {_spelled(one)} in {first}, and {_spelled(other)} in {second}'
        elif set(one.labels) != set(other.labels):
            yield label_difference(name, first, set(one.labels), second, set(other.labels))


def _spelled(control: Control) -> str:
    values = {name: control.attributes.get(name, usual).lower() for name, usual in _MEANINGFUL.items()}
    unusual = "".join(
        f' {name}="{value}"' for name, value in values.items() if not value.startswith(_MEANINGFUL[name])
    )
    return f'<{control.tag} toName="{control.to_name}"{unusual}>'


def _listed(labels: set[str]) -> str:
    return first_few(list(map(repr, sorted(labels))), _LABELS_SHOWN)

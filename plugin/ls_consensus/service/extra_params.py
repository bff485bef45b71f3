"""Options typed into the backend's "extra params" in Label Studio, which any member can edit."""

import json
import logging
from typing import Any

import msgspec

from ls_consensus.errors import SettingError
from ls_consensus.options import Options, is_operator_only
from ls_consensus.printing import printable
from ls_consensus.service import projects
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.store import Store

_log = logging.getLogger(__name__)

_LONGEST = 10_000
_FORM = 'Write a JSON object with straight double quotes, such as {"min_annotators": 3, "schedule": "15m"}.'


def apply(store: Store, project: StoredProject, member: int, value: Any) -> bool:
    """Take over the value if it is new, and return whether the project's options changed.

    Label Studio sends it on every visit, and an old value must not undo what was set on our pages since.
    A value with a mistake changes no option.
    """
    text = (value if isinstance(value, str) else json.dumps(value or {}))[: _LONGEST + 1].strip() or "{}"
    last = project.extra_params.get(str(member), {"text": "{}", "options": {}})
    if text == last["text"]:
        return False
    try:
        options, mistake = _parse(text), ""
    except SettingError as error:
        options, mistake = last["options"], f"The extra params of project {member} were not applied. {error}"
        _log.warning("%s", printable(mistake))
    dropped = {name: None for name, old in last["options"].items() if project.options.get(name) == old}
    changes = {} if mistake else {**dropped, **options}
    projects.set_options(store, project, changes)
    seen = {**project.extra_params, str(member): {"text": text, "options": options, "mistake": mistake}}
    store.query(
        "UPDATE projects SET extra_params = ?, mistake = ? WHERE serial = ?",
        json.dumps(seen),
        " ".join(entry["mistake"] for entry in seen.values()).strip(),
        project.serial,
    )
    return any(project.options.get(name) != new for name, new in changes.items())


def _parse(text: str) -> dict[str, Any]:
    if len(text) > _LONGEST:
        raise SettingError(f"They are longer than {_LONGEST:,} characters.")
    try:
        values = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise SettingError(f"They cannot be read ({error}). {_FORM}") from None
    if refused := [name for name in values if is_operator_only(name)]:
        raise SettingError(
            f"Any member can edit them, so {refused[0]} cannot be set there. Use `ls-consensus configure`."
        )
    options = {name: value for name, value in values.items() if value is not None}
    Options.from_layers(options)
    return options

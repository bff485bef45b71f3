"""Prints reference.md from the commands and options themselves: `make reference`."""

from collections.abc import Iterator

import click
from msgspec import structs

from ls_consensus.cli import main
from ls_consensus.options import Options, describe, is_operator_only

_SETTINGS = """\
# Settings and commands

<!-- Made by `make reference`. -->

## Settings

These come from the environment, or else from a `.env` file in the working folder.

| variable | default | meaning |
|---|---|---|
| `LABEL_STUDIO_URL` | | Label Studio's address. |
| `LABEL_STUDIO_API_KEY` | | A personal access token from Account & Settings, or a legacy token. |
| `LS_CONSENSUS_HOME` | the user's state folder | Where options, decisions and secrets are kept. |
| `LS_CONSENSUS_TIMEOUT` | 120 | Seconds to wait for one reply from Label Studio. |
| `LS_CONSENSUS_DEBOUNCE` | 5 | Seconds without an annotation event after which a project is synced. |
| `LS_CONSENSUS_BACKEND_URL` | `http://127.0.0.1:9090` | Where Label Studio finds `serve`. |
| `LS_CONSENSUS_LINK_URL` | `LABEL_STUDIO_URL` | Label Studio's address for a reviewer's browser. |

## Options

An option such as `min_annotators` can be given as the flag `--min-annotators`, stored for a project (with
`configure`, on the review pages or in the backend's `extra_params`), or set as `LS_CONSENSUS_MIN_ANNOTATORS`.
A flag beats a stored option, which beats the environment. Lists are separated by commas.

| option | default | meaning |
|---|---|---|"""
_COMMANDS = """
## Commands

The exit status is 0 when done, 1 on failure and 2 for a wrong call."""
_OPTION_NAMES = set(Options.__struct_fields__)


def reference() -> Iterator[str]:
    yield _SETTINGS
    for field in structs.fields(Options):
        default = "" if field.default in ((), None) else str(field.default).lower()
        limit = " Not in `extra_params`." if is_operator_only(field.name) else ""
        yield f"| `{field.name}` | {default} | {describe(field.name)}{limit} |"
    yield _COMMANDS
    yield from _commands(main, "ls-consensus")


def _commands(group: click.Group, prefix: str) -> Iterator[str]:
    for name, command in sorted(group.commands.items()):
        if isinstance(command, click.Group):
            yield from _commands(command, f"{prefix} {name}")
            continue
        context = click.Context(command)
        usage = " ".join([prefix, name, *command.collect_usage_pieces(context)[1:]])
        prose = (command.help or "").partition("\b")[0]
        yield f"\n### `{usage}`\n\n{' '.join(prose.split())}"
        if any(parameter.name in _OPTION_NAMES for parameter in command.params):
            yield "It takes options as flags."
        own = [each for each in command.params if isinstance(each, click.Option)]
        if flags := list(
            filter(None, (each.get_help_record(context) for each in own if each.name not in _OPTION_NAMES))
        ):
            yield "\n| flag | meaning |\n|---|---|"
            yield from (f"| `{flag.replace('|', ',')}` | {' '.join(text.split())} |" for flag, text in flags)


if __name__ == "__main__":
    print("\n".join(reference()))

"""What several commands share: the option flags and the progress display."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import click
from msgspec import structs

from ls_consensus.options import Options, describe
from ls_consensus.printing import printable
from ls_consensus.progress import Progress, silent

Command = TypeVar("Command", bound=Callable[..., Any])


def option_flags(*, without: tuple[str, ...] = (), stored: bool = False) -> Callable[[Command], Command]:
    """Give a command a flag for each option. They arrive as keyword arguments; pass those to `given`.

    Only a command whose options are `stored` has a use for a schedule.
    """

    def decorate(command: Command) -> Command:
        for field in reversed(structs.fields(Options)):
            if field.name in without or (field.name == "schedule" and not stored):
                continue
            flag, text = field.name.replace("_", "-"), describe(field.name)
            if isinstance(field.default, bool):
                option = click.option(f"--{flag}/--no-{flag}", default=None, help=text)
            elif isinstance(field.default, tuple):
                option = click.option(f"--{flag}", metavar="A,B", help=text)
            else:
                default = "" if field.default is None else f"  [default: {field.default}]"
                option = click.option(f"--{flag}", metavar="VALUE", help=text + default)
            command = option(command)
        return command

    return decorate


def project_keys(*, required: bool = True) -> Callable[[Command], Command]:
    """Project ids or names of groups. They arrive as `keys`."""
    metavar = "PROJECT_ID..." if required else "[PROJECT_ID]..."
    return click.argument("keys", metavar=metavar, nargs=-1, required=required)


def echo_lines(lines: Iterable[str]) -> None:
    for line in "\n".join(lines).split("\n"):
        click.echo(printable(line))


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


@contextmanager
def shown_progress() -> Iterator[Progress]:
    """A progress bar on a terminal; nothing in a log."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.SpinnerColumn(),
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        bar = display.add_task("Starting", total=None)

        def show(stage: str, done: int = 0, total: int | None = None) -> None:
            display.tasks[0].total = total
            display.update(bar, description=stage, completed=done)

        yield show

"""The flags that say what `aggregate` and `export` write."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ls_consensus.cli.shared import Command

if TYPE_CHECKING:
    from ls_consensus.files.writing.outputs import Outputs

NEW_FILE = click.Path(dir_okay=False, path_type=Path)
# Spelled out, since importing them would make `--help` wait for NumPy.
STATUSES = ("unanimous", "resolved", "disputed", "single", "adjudicated")

_FLAGS = (
    click.option(
        "--out",
        type=NEW_FILE,
        required=True,
        help="Where to write the consensus: .json, .jsonl, .csv, .tsv or .xlsx, with .gz to compress it.",
    ),
    click.option("--annotators", type=NEW_FILE, help="Where to write the annotator table."),
    click.option(
        "--as-annotations", is_flag=True, help="In .json, make the consensus each task's one annotation."
    ),
    click.option(
        "--min-confidence",
        type=click.FloatRange(0, 1),
        help="Write only tasks with at least this confidence.",
    ),
    click.option(
        "--status",
        type=click.Choice(STATUSES),
        multiple=True,
        help="Write only tasks with this status. May be repeated.",
    ),
)


def output_flags(command: Command) -> Command:
    """They arrive as keyword arguments; pass those to `take_outputs`."""
    for flag in reversed(_FLAGS):
        command = flag(command)
    return command


def take_outputs(flags: dict[str, Any]) -> "Outputs":
    """Removes the output flags from `flags`."""
    from ls_consensus.files.writing.outputs import Outputs
    from ls_consensus.files.writing.rows import Selection

    return Outputs(
        consensus=flags.pop("out"),
        annotators=flags.pop("annotators"),
        report=flags.pop("report", None),
        as_annotations=flags.pop("as_annotations"),
        selection=Selection(flags.pop("min_confidence"), flags.pop("status")),
    )

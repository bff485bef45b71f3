"""`aggregate`: the consensus of files, with no server."""

from pathlib import Path
from typing import Any

import click

from ls_consensus.cli.shared import given, option_flags, shown_progress
from ls_consensus.options import Options
from ls_consensus.settings import Settings

_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
_NEW = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("source", metavar="INPUT", type=_EXISTING)
@click.option("--config", type=_EXISTING, required=True, help="The project's labeling config.")
@click.option("--out", type=_NEW, required=True, help="Where to write the consensus.")
@click.option("--annotators", type=_NEW, help="Where to write the annotator table.")
@option_flags(without=("min_annotators", "annotator_tabs"))
def aggregate(source: Path, config: Path, out: Path, annotators: Path | None, **flags: Any) -> None:
    """Find the consensus in an export, with no server.

    \b
    ls-consensus aggregate export.json --config config.xml --out consensus.json
    """
    from ls_consensus import pipeline
    from ls_consensus.files.outputs import Outputs
    from ls_consensus.files.reading import read_project
    from ls_consensus.pipeline.summary import Summary

    options = Options.from_layers(Settings.load().options, given(flags))
    with shown_progress() as progress:
        outcome = pipeline.aggregate(read_project(source, config), options, progress=progress)
    summary = Summary.of(outcome)
    summary.written += Outputs(out, annotators).write(outcome)
    click.echo(summary.text())

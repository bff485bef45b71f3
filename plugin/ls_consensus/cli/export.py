"""`export`: the consensus of a live project, as a file."""

from typing import Any

import click

from ls_consensus.cli.outputs import output_flags, take_outputs
from ls_consensus.cli.shared import given, option_flags, shown_progress
from ls_consensus.settings import Settings


@click.command()
@click.argument("key", metavar="PROJECT_ID")
@output_flags
@option_flags(without=("min_annotators", "annotator_tabs"))
def export(key: str, **flags: Any) -> None:
    """Write the consensus of a project or group to a file.

    It is found afresh, with the stored options and decisions. Nothing in Label Studio changes.

    \b
    ls-consensus export 12 --out labels.csv --min-confidence 0.9
    """
    from ls_consensus.pipeline.summary import Summary
    from ls_consensus.service.sync import read_outcome

    outputs = take_outputs(flags)
    outputs.check()
    with shown_progress() as progress:
        outcome = read_outcome(Settings.load(), key, given(flags), progress)
    summary = Summary.of(outcome)
    summary.written += outputs.write(outcome)
    click.echo(summary.text())

"""`aggregate`: the consensus of files, with no server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ls_consensus.cli.outputs import NEW_FILE, output_flags, take_outputs
from ls_consensus.cli.shared import given, option_flags, shown_progress
from ls_consensus.errors import ConsensusError
from ls_consensus.options import Options
from ls_consensus.settings import Settings

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument(
    "inputs", metavar="INPUT...", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True
)
@click.option("--config", type=_FILE, help="The labeling config. Without it, one is inferred.")
@click.option("--items", type=_FILE, help="A table with the text or the features of each task.")
@output_flags
@click.option("--report", type=NEW_FILE, help="Where to write the review pages, as one HTML file.")
@click.option("--task-column", metavar="NAME", help="In a table, the column that names the task.")
@click.option("--annotator-column", metavar="NAME", help="In a table, the column that names the annotator.")
@click.option("--label-column", metavar="NAME", multiple=True, help="A column of answers. May be repeated.")
@click.option("--wide", metavar="A,B", help="In a table with a column for each annotator, those columns.")
@click.option(
    "--answer-type",
    type=click.Choice(["choice", "multiple", "number", "rating", "text"]),
    help="What the answers in a table are. By default it is inferred.",
)
@option_flags(without=("min_annotators", "annotator_tabs"))
def aggregate(inputs: tuple[Path, ...], config: Path | None, items: Path | None, **flags: Any) -> None:
    """Find the consensus in exports or tables, with no server.

    Several files, or a folder of them, are merged.

    \b
    ls-consensus aggregate export.json --config config.xml --out consensus.json
    """
    from ls_consensus import pipeline
    from ls_consensus.files.reading import find_files, read_project
    from ls_consensus.files.tables.layout import Columns
    from ls_consensus.files.writing.outputs import write_whole
    from ls_consensus.pipeline.summary import Summary

    outputs = take_outputs(flags)
    columns = Columns(
        task=flags.pop("task_column"),
        annotator=flags.pop("annotator_column"),
        labels=flags.pop("label_column"),
        wide=[name for name in (flags.pop("wide") or "").split(",") if name],
        answer_type=flags.pop("answer_type"),
    )
    options = Options.from_layers(Settings.load().options, given(flags))
    files = find_files(inputs, besides=items)
    outputs.check([*files, *filter(None, (config, items))])

    with _within_limits(inputs), shown_progress() as progress:
        progress("Reading files")
        project = read_project(files, options, config, items, columns)
        outcome = pipeline.aggregate(project, options, progress=progress, keep_votes=bool(outputs.report))
        progress("Writing")
        written = outputs.write(outcome)
        if outputs.report:
            from ls_consensus.web.review.report import render_report

            write_whole(outputs.report, [render_report(outcome, options).encode()])
            written.append(str(outputs.report))
    summary = Summary.of(outcome)
    summary.written += written
    click.echo(summary.text())


@contextmanager
def _within_limits(inputs: tuple[Path, ...]) -> Iterator[None]:
    names = ", ".join(map(str, inputs))
    try:
        yield
    except RecursionError:
        raise ConsensusError(f"A value in {names} is nested hundreds of levels deep. Flatten it.") from None
    except MemoryError:
        raise ConsensusError(
            f"There is not enough memory for {names}. Export fewer tasks at a time."
        ) from None

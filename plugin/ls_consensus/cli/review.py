"""`annotators`, `decide` and `decisions`: what the review pages offer, from the command line."""

from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import click

from ls_consensus.cli.shared import echo_lines, shown_progress
from ls_consensus.errors import ConsensusError
from ls_consensus.settings import Settings

if TYPE_CHECKING:
    from ls_consensus.review.snapshot import Snapshot
    from ls_consensus.service.decisions import DecisionLog

_RULINGS = {"confirm": "confirmed", "dismiss": "dismissed", "exclude": "excluded", "trust": "trusted"}
_key = click.argument("key", metavar="PROJECT_ID")
_note = click.option("--note", default="", help="Why you decided so.")
_sync = click.option("--sync/--no-sync", default=True, help="Apply it now, or leave that to the next run.")


@click.command()
@_key
def annotators(key: str) -> None:
    """Show annotators' skill and status, worst first.

    \b
    ls-consensus annotators 12
    """
    from ls_consensus.review.records import Listing

    rows = [("Annotator", "Name", "Control", "Answers", "Skill", "Interval", "Status", "Reason")]
    with closing(_snapshot(key)) as snapshot:
        for control in snapshot.overview.controls:
            for each in snapshot.annotators(snapshot.listing(Listing.ANNOTATORS.of(control))):
                found = each.skills[control]
                figures = (
                    f"{found.answers:,}",
                    f"{found.skill:.2f}",
                    "{:.2f} to {:.2f}".format(*found.interval),
                )
                rows.append((str(each.id), each.name, control, *figures, found.status, found.reason))
    _echo_table(rows)


@click.command()
@_key
def decisions(key: str) -> None:
    """List the decisions on annotators and tasks.

    \b
    ls-consensus decisions 12
    """
    from ls_consensus.review.words import date
    from ls_consensus.service.decisions import Adjudicated, Ruled

    log = _log(key)
    made = [(each, f"annotator {each.subject}", f"{each.ruling}: {each.name}") for each in log.newest(Ruled)]
    settled = [(each, f"task {each.subject}", each.text) for each in log.newest(Adjudicated)]
    rows = [(date(each.made_at), about, what, each.note) for each, about, what in (*made, *settled)]
    if rows:
        _echo_table([("Made", "About", "Decision", "Note"), *rows])
    else:
        click.echo("There are no decisions yet. See `ls-consensus decide --help`.")


@click.group()
def decide() -> None:
    """Rule on an annotator or settle a task, and apply that."""


@decide.command("annotator")
@_key
@click.argument("annotator")
@click.argument("action", type=click.Choice([*_RULINGS, "undo"]))
@_note
@_sync
def decide_annotator(key: str, annotator: str, action: str, note: str, sync: bool) -> None:
    """Rule on an annotator.

    Confirm or dismiss their flag, exclude their votes, or trust them as a reviewer.

    \b
    ls-consensus decide annotator 12 7 exclude --note "Clicks at random"
    """
    from ls_consensus.pipeline.decisions import Ruling
    from ls_consensus.service.decisions import Ruled

    log = _log(key)
    if action == "undo":
        log.undo(Ruled, annotator)
    else:
        with closing(_snapshot(key)) as snapshot:
            log.rule(snapshot, annotator, Ruling(_RULINGS[action]), note)
    _apply(key, sync=sync)


@decide.command("task")
@_key
@click.argument("task")
@click.option("--accept", is_flag=True, help="Accept the consensus.")
@click.option("--pick", metavar="ANNOTATOR", help="Take the answer of the annotator with this id.")
@click.option("--undo", is_flag=True, help="Open the task again.")
@_note
@_sync
def decide_task(
    key: str, task: str, accept: bool, pick: str | None, undo: bool, note: str, sync: bool
) -> None:
    """Settle a task. Its answer becomes gold.

    \b
    ls-consensus decide task 12 3051 --pick 7
    """
    from ls_consensus.review.sections import answers_of, sections_of
    from ls_consensus.service.decisions import Adjudicated

    if accept + (pick is not None) + undo != 1:
        raise click.UsageError("Give one of --accept, --pick and --undo.")
    log = _log(key)
    if undo:
        log.undo(Adjudicated, task)
    else:
        with closing(_snapshot(key)) as snapshot:
            number = snapshot.number_of(task)
            record = snapshot.task(number)
            sections = sections_of(record, snapshot.votes(number), snapshot.config)
        picked = [section.consensus for section in sections] if pick is None else answers_of(pick, sections)
        log.adjudicate(record.row.id, picked, note)
    _apply(key, sync=sync)


def _log(key: str) -> "DecisionLog":
    from ls_consensus.service import projects
    from ls_consensus.service.decisions import DecisionLog
    from ls_consensus.service.store import Store

    store = Store(Settings.load().home)
    return DecisionLog(store, projects.get(store, key))


def _snapshot(key: str) -> "Snapshot":
    from ls_consensus.review.snapshot import Snapshot
    from ls_consensus.service import projects
    from ls_consensus.service.store import Store

    store = Store(Settings.load().home)
    if snapshot := Snapshot.open(projects.get(store, key).folder(store)):
        return snapshot
    raise ConsensusError(f"There are no results for {key} yet. Run `ls-consensus sync {key}` first.")


def _apply(key: str, *, sync: bool) -> None:
    from ls_consensus.service.sync import sync_project

    click.echo("Saved." if sync else "Saved. The next run applies it.")
    if sync:
        with shown_progress() as progress:
            summary = sync_project(Settings.load(), key, progress=progress)
        click.echo(summary.text())
        if summary.failed:
            raise click.exceptions.Exit(1)


def _echo_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    echo_lines("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)

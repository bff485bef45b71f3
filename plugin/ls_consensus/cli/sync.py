"""`sync` and `unpublish`: write the consensus into live projects, and take it out again."""

from typing import Any

import click

from ls_consensus.cli.shared import echo_lines, given, option_flags, project_keys, shown_progress
from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.settings import Settings


@click.command()
@project_keys()
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@click.option("--full", is_flag=True, help="Read every task again, not only those that changed.")
@option_flags()
def sync(keys: tuple[str, ...], dry_run: bool, full: bool, **flags: Any) -> None:
    """Pull annotations, and push their consensus and flags.

    The name of a group can stand for an id.

    \b
    ls-consensus sync 12
    """
    from ls_consensus.service.sync import sync_project

    settings, has_failed = Settings.load(), False
    for key in keys:
        try:
            with shown_progress() as progress:
                summary = sync_project(
                    settings, key, given(flags), dry_run=dry_run, in_full=full, progress=progress
                )
        except SettingError:
            raise
        except ConsensusError as error:
            click.echo(f"Error: {error}", err=True)
            has_failed = True
        else:
            click.echo(summary.text())
            has_failed |= bool(summary.failed)
    if has_failed:
        raise click.exceptions.Exit(1)


@click.command()
@project_keys()
def unpublish(keys: tuple[str, ...]) -> None:
    """Remove our predictions and tabs, and nothing else.

    \b
    ls-consensus unpublish 12
    """
    from ls_consensus.service import sync

    for key in keys:
        echo_lines(sync.unpublish(Settings.load(), key))

"""`sync` and `unpublish`: write the consensus into live projects, and take it out again."""

from typing import Any

import click

from ls_consensus.cli.shared import given, option_flags, shown_progress
from ls_consensus.errors import ConsensusError, SettingError
from ls_consensus.settings import Settings

_project_ids = click.argument(
    "project_ids", metavar="PROJECT_ID...", type=click.IntRange(min=1), nargs=-1, required=True
)


@click.command()
@_project_ids
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@option_flags()
def sync(project_ids: tuple[int, ...], dry_run: bool, **flags: Any) -> None:
    """Pull annotations, aggregate them, and push the consensus and flags.

    \b
    ls-consensus sync 12
    """
    from ls_consensus.service.sync import sync_project

    settings, has_failed = Settings.load(), False
    for project_id in project_ids:
        try:
            with shown_progress() as progress:
                summary = sync_project(settings, project_id, given(flags), dry_run=dry_run, progress=progress)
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
@_project_ids
def unpublish(project_ids: tuple[int, ...]) -> None:
    """Remove our predictions and tabs from projects, and nothing else.

    \b
    ls-consensus unpublish 12
    """
    from ls_consensus.studio import publishing
    from ls_consensus.studio.client import Client

    client = Client.from_settings(Settings.load())
    for project_id in project_ids:
        click.echo(publishing.unpublish(client, project_id))

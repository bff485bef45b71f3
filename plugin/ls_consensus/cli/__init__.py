"""The `ls-consensus` command. Commands import their work when they run, so that `--help` is instant."""

from typing import Any

import click

from ls_consensus.cli.aggregate import aggregate
from ls_consensus.cli.connect import check, connect, disconnect
from ls_consensus.cli.demo import demo
from ls_consensus.cli.export import export
from ls_consensus.cli.group import group, ungroup
from ls_consensus.cli.projects import configure, status
from ls_consensus.cli.review import annotators, decide, decisions
from ls_consensus.cli.serve import secrets, serve
from ls_consensus.cli.sync import sync, unpublish
from ls_consensus.errors import ConsensusError, SettingError


class _Commands(click.Group):
    """Turns expected failures into one message: status 2 for a wrong call, 1 for the rest."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ConsensusError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, SettingError) else 1)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error}. Check the path, its permissions and the free space."
            ) from None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="label-studio-consensus")
def main() -> None:
    """Find the consensus of several annotators in Label Studio, and whom to trust."""


main.add_command(aggregate)
main.add_command(demo)
main.add_command(sync)
main.add_command(unpublish)
main.add_command(check)
main.add_command(configure)
main.add_command(connect)
main.add_command(disconnect)
main.add_command(secrets)
main.add_command(serve)
main.add_command(status)
main.add_command(annotators)
main.add_command(decide)
main.add_command(decisions)
main.add_command(export)
main.add_command(group)
main.add_command(ungroup)

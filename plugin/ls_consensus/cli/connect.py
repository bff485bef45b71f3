"""`connect`, `disconnect` and `check`: the service as a project's ML backend."""

import click

from ls_consensus.cli.shared import echo_lines, project_keys
from ls_consensus.settings import Settings

_backend_url = click.option(
    "--backend-url",
    metavar="URL",
    help=f"Where Label Studio finds `serve`.  [default: as connected, or {Settings.backend_url}]",
)


@click.command()
@project_keys()
@_backend_url
@click.option(
    "--overlap", type=click.IntRange(1, 100), help="Also have each task go to this many annotators."
)
def connect(keys: tuple[str, ...], backend_url: str | None, overlap: int | None) -> None:
    """Register the service as a project's ML backend.

    \b
    ls-consensus connect 12 --overlap 3
    """
    from ls_consensus.service import connecting, live
    from ls_consensus.service.store import Store

    settings = Settings.load()
    for key in keys:
        project_ids = [int(key)] if key.isdecimal() else live.look_up(Store.if_exists(settings.home), key)[1]
        for project_id in project_ids:
            title, *lines = connecting.connect(settings, project_id, backend_url, overlap=overlap)
            echo_lines([title, *(f"  {line}" for line in lines)])


@click.command()
@project_keys()
def disconnect(keys: tuple[str, ...]) -> None:
    """Remove a project's backend, and stop its schedule.

    Predictions, tabs and decisions stay. A group is disconnected as a whole.

    \b
    ls-consensus disconnect 12
    """
    from ls_consensus.service import connecting

    for key in keys:
        echo_lines(connecting.disconnect(Settings.load(), key))


@click.command()
@project_keys(required=False)
@_backend_url
def check(keys: tuple[str, ...], backend_url: str | None) -> None:
    """Test the connection both ways, and a project's settings.

    \b
    ls-consensus check 12
    """
    from ls_consensus.service import checking

    has_problem = False
    for verdict, text in checking.check(Settings.load(), keys, backend_url):
        echo_lines([f"{verdict:<8} {text}"])
        has_problem |= verdict is checking.Verdict.PROBLEM
    if has_problem:
        raise click.exceptions.Exit(1)

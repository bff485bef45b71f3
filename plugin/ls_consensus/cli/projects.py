"""`status` and `configure`: what the store knows of each project, and its options."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from ls_consensus.cli.shared import echo_lines, given, option_flags, project_keys
from ls_consensus.options import Options
from ls_consensus.settings import Settings

if TYPE_CHECKING:
    from ls_consensus.service.runs import Run

_RUNS_SHOWN = 10


@click.command()
@project_keys(required=False)
def status(keys: tuple[str, ...]) -> None:
    """Show projects' state, next run and recent runs.

    \b
    ls-consensus status 12
    """
    from ls_consensus.service import projects, queue, runs
    from ls_consensus.service.store import Store

    settings = Settings.load()
    store = Store(settings.home)
    shown = [projects.get(store, key) for key in keys] or projects.listed(store)
    if not shown:
        click.echo(f"{store.home} knows no project. Run `ls-consensus connect` or `ls-consensus sync`.")
    for project in shown:
        schedule = Options.from_layers(settings.options, project.options).schedule
        times = (queue.due_at(store, project), projects.next_scheduled(project, schedule))
        coming = min(filter(None, times), default=None)
        facts = [runs.state(store, project), "connected" if project.is_connected else "not connected"]
        facts.append(f"next run {_when(coming)}" if coming else "no run planned")
        title = f"projects {', '.join(map(str, project.members))}" if project.is_group else project.title
        lines = [f"{project.key} ({title or 'untitled'}): {', '.join(facts)}"]
        lines += [f"  {project.mistake}"] if project.mistake else []
        echo_lines([*lines, *map(_run_line, runs.history(store, project, _RUNS_SHOWN if keys else 1))])


# An option's name is printed with underscores, and its flag typed with hyphens. Either will do.
@click.command(context_settings={"token_normalize_func": lambda name: name.replace("_", "-")})
@click.argument("key", metavar="PROJECT_ID")
@click.option(
    "--reset",
    metavar="OPTION",
    type=click.Choice(Options.__struct_fields__),
    multiple=True,
    help="Take this option back to its default.",
)
@option_flags(stored=True)
def configure(key: str, reset: tuple[str, ...], **flags: Any) -> None:
    """Store or show the options of a project.

    \b
    ls-consensus configure 12 --schedule 15m --min-annotators 3
    """
    from ls_consensus.service import live, projects, queue, runs
    from ls_consensus.service.store import Store
    from ls_consensus.studio.client import Client

    settings = Settings.load()
    store = Store(settings.home)
    project, project_ids = live.look_up(store, key)
    if project is None:
        client = Client.from_settings(settings)
        project = live.adopt(store, client, None, live.read_infos(client, project_ids))
    projects.set_options(store, project, {**dict.fromkeys(reset), **given(flags)})
    options = projects.get(store, key).options
    if options != project.options and project.is_connected and runs.latest(store, project):
        queue.request_run(store, project, queue.Trigger.OPTIONS)
    echo_lines([f"{name} = {value}" for name, value in options.items()] or ["Every option has its default."])


def _run_line(run: "Run") -> str:
    if run.finished_at is None:
        outcome = f"{run.stage}{f', {run.done:,} of {run.total:,}' if run.total else ''}"
    else:
        written = "; ".join(run.summary.written) if run.summary else ""
        outcome = f"{run.finished_at - run.started_at:.1f} s, {run.error or written}"
    return f"  {_when(run.started_at)}  {run.trigger}: {outcome}"


def _when(time: float) -> str:
    return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M:%S}"

"""`group` and `ungroup`: treat several live projects as one."""

import click

from ls_consensus.cli.shared import echo_lines
from ls_consensus.errors import SettingError
from ls_consensus.settings import Settings


@click.command()
@click.argument("name")
@click.argument("project_ids", metavar="PROJECT_ID...", type=click.IntRange(min=1), nargs=-1, required=True)
def group(name: str, project_ids: tuple[int, ...]) -> None:
    """Treat projects that hold the same tasks as one.

    The name then serves as a PROJECT_ID in other commands. Run this again to change the members.

    \b
    ls-consensus group reviews 12 13 14
    """
    from ls_consensus.service import projects
    from ls_consensus.service.store import Store
    from ls_consensus.service.sync import register_live

    members = list(dict.fromkeys(project_ids))
    if name.isdecimal() or len(members) < 2:
        raise SettingError("Give a name and two or more projects, as in `ls-consensus group reviews 12 13`.")
    settings = Settings.load()
    known = (projects.find(Store(settings.home), member) for member in members)
    on_their_own = [each.key for each in known if each and not each.is_group]
    register_live(settings, name, members)
    echo_lines([f"Group {name}: projects {', '.join(map(str, members))}. Run `ls-consensus sync {name}`."])
    for key in on_their_own:
        click.echo(f"Options and decisions made for project {key} do not apply while it is in the group.")


@click.command()
@click.argument("name")
def ungroup(name: str) -> None:
    """Dissolve a group, and keep its decisions for later.

    \b
    ls-consensus ungroup reviews
    """
    from ls_consensus.service import locks, projects
    from ls_consensus.service.store import Store

    store = Store(Settings.load().home)
    found = projects.get(store, name)
    if not found.is_group:
        raise SettingError(f"Project {name} is in no group. `ls-consensus status` lists the groups.")
    with locks.holding(store, found.members):
        projects.set_aside(store, found)
    members = " ".join(map(str, found.members))
    echo_lines(
        [f"Group {found.key} is dissolved. To remove its consensus: `ls-consensus unpublish {members}`."]
    )

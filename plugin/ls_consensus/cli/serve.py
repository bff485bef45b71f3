"""`serve` and `secrets`: run the service, and show what opens it."""

import logging
import signal
import threading

import click

from ls_consensus.settings import Settings


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=9090, show_default=True)
def serve(host: str, port: int) -> None:
    """Run the ML backend, the schedule and the review pages.

    \b
    ls-consensus serve
    """
    from ls_consensus.web.server import running

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with running(Settings.load(), host, port) as service:
        click.echo(
            f"Serving the ML backend and the review pages at {service.url}\n"
            f"  State is kept in:        {service.store.home}\n"
            "  To connect a project:    ls-consensus connect PROJECT_ID"
            f"{'' if port == 9090 else f' --backend-url {service.url}'}\n"
            "  To connect one by hand:  add this address on its Model page, with Basic Authentication\n"
            "  To see the passwords:    ls-consensus secrets"
        )
        # With a time-out, so that Windows too delivers Ctrl-C.
        while not stopping.wait(1):
            pass
    click.echo("Stopped.")


@click.command()
@click.option("--renew", is_flag=True, help="Replace them all. Then restart `serve`, and `connect` again.")
def secrets(renew: bool) -> None:
    """Show the passwords of the backend and of the review pages.

    \b
    ls-consensus secrets
    """
    from ls_consensus.service.secrets import Secrets
    from ls_consensus.service.store import Store
    from ls_consensus.studio.backend import BACKEND_USER

    store = Store(Settings.load().home)
    found = Secrets.renew(store) if renew else Secrets.of(store)
    click.echo(
        "For Label Studio's Model page, with Basic Authentication:\n"
        f"  Backend user:       {BACKEND_USER}\n"
        f"  Backend password:   {found.backend_password}\n"
        "For the review pages:\n"
        f"  Reviewer password:  {found.reviewer_password}"
    )
    if renew:
        click.echo("Now restart `ls-consensus serve`, and run `ls-consensus connect` for each project.")

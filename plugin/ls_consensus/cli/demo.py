"""`demo`: see the whole job on a throw-away Label Studio."""

import signal
import threading
from contextlib import suppress

import click

from ls_consensus.cli.shared import shown_progress


@click.command()
def demo() -> None:
    """Start a Label Studio with simulated crowds, and find their consensus.

    Everything runs on this machine, and is stopped and deleted on Ctrl-C.

    \b
    ls-consensus demo
    """
    from ls_consensus.demo.tour import tour

    # Being killed, or losing the terminal, must stop Label Studio just as Ctrl-C does.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with suppress(KeyboardInterrupt), tour(click.echo, shown_progress):
        threading.Event().wait()
    click.echo("Stopped.")

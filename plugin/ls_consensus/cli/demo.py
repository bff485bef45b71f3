"""`demo`: see the whole job on a throw-away Label Studio."""

import click


@click.command()
def demo() -> None:
    """Start a Label Studio with simulated crowds, and find their consensus."""

"""Text on its way to a reader."""

from collections.abc import Sequence


def printable(line: str) -> str:
    """Names and titles come from users, and must not steer a terminal or forge a line of a log."""
    return "".join(character if character.isprintable() else " " for character in line)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def first_few(entries: Sequence[object], limit: int) -> str:
    """Such as `a, b and 3 more`."""
    shown, hidden = ", ".join(map(str, entries[:limit])), len(entries) - limit
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown

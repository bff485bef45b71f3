"""Users' text on its way to a terminal or a log."""


def printable(line: str) -> str:
    """Names and titles come from users, and must not steer a terminal or forge a line of a log."""
    return "".join(character if character.isprintable() else " " for character in line)

"""What every reader gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ls_consensus.formats.tasks import Task


@dataclass(frozen=True)
class Source:
    """The tasks of one project: a file, a sheet of a workbook, or a folder that storage sync filled."""

    name: str
    tasks: Callable[[], Iterable[Task]]
    """Gives them afresh at each call, so that a large file need not be held in decoded form."""
    notes: list[str] = field(default_factory=list)
    key: frozenset[str] = frozenset()
    """The fields that identify its tasks, if the format says so."""

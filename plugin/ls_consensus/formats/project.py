"""What the pipeline takes in, whether it comes from files or from a live Label Studio."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ls_consensus.formats.config import LabelingConfig
from ls_consensus.formats.tasks import AnnotatorId, Task, User


@dataclass(frozen=True)
class Project:
    title: str
    config: LabelingConfig
    tasks: Iterable[Task]
    """Read once, so that a large project never has to be in memory as a whole."""
    users: dict[AnnotatorId, User] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What the reader inferred or left out. It may grow while the tasks are read."""

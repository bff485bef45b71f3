"""The record of everything that a run did not use, so that nothing is dropped silently."""

from collections import defaultdict

from ls_consensus.formats.tasks import TaskId
from ls_consensus.printing import first_few

_IDS_SHOWN = 5


class LeftOut:
    def __init__(self) -> None:
        self.tasks: defaultdict[str, list[TaskId]] = defaultdict(list)
        """By reason, the task of each thing that was left out for it."""

    def add(self, reason: str, task: TaskId) -> None:
        self.tasks[reason].append(task)

    def lines(self) -> list[str]:
        return [f"{len(ids):,} x {reason} ({_name_tasks(ids)})" for reason, ids in sorted(self.tasks.items())]


def _name_tasks(ids: list[TaskId]) -> str:
    distinct = list(dict.fromkeys(ids))
    return f"{'task' if len(distinct) == 1 else 'tasks'} {first_few(distinct, _IDS_SHOWN)}"

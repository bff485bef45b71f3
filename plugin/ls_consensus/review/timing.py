"""When annotators gave their answers, and how long they took."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from math import nan
from statistics import median

import msgspec
import numpy as np

from crowd_consensus.arrays import Floats, Indices
from ls_consensus.formats.tasks import AnnotatorId, read_time
from ls_consensus.pipeline.outcome import TaskOutcome


class _Stamp(msgspec.Struct, gc=False):
    annotator: AnnotatorId
    updated_at: str | None = None
    lead_time: float | None = None


class _Stamps(msgspec.Struct, gc=False):
    """The part of `KeptVotes` that is quick to decode."""

    latest: list[_Stamp] = []


class _Work:
    """One annotator's votes, in the order of the tasks."""

    def __init__(self) -> None:
        self.tasks, self.moments, self.seconds = array("q"), array("d"), array("d")


class Timing:
    def __init__(self, tasks: Sequence[TaskOutcome]) -> None:
        self._work: defaultdict[AnnotatorId, _Work] = defaultdict(_Work)
        decode = msgspec.json.Decoder(_Stamps).decode
        for number, task in enumerate(tasks):
            for stamp in decode(task.votes).latest:
                work = self._work[stamp.annotator]
                work.tasks.append(number)
                moment = read_time(stamp.updated_at)
                work.moments.append(moment.timestamp() if moment else nan)
                if stamp.lead_time and stamp.lead_time > 0:
                    work.seconds.append(stamp.lead_time)

    def tasks_by(self, annotator: AnnotatorId) -> int:
        return len(self._work[annotator].tasks)

    def has_seen(self, annotator: AnnotatorId, task: int) -> bool:
        tasks = self._work[annotator].tasks
        position = bisect_left(tasks, task)
        return position < len(tasks) and tasks[position] == task

    def moments(self, annotator: AnnotatorId, tasks: Indices) -> Floats:
        """When they answered each of these tasks, in seconds since the epoch; NaN where that is unknown."""
        work = self._work[annotator]
        return np.asarray(work.moments)[np.searchsorted(work.tasks, tasks)]

    def median_seconds(self, annotator: AnnotatorId) -> float | None:
        """The median, since a task left open overnight would swamp a mean."""
        seconds = self._work[annotator].seconds
        return median(seconds) if seconds else None

    def usual_seconds(self) -> float | None:
        """The time per task of the middle annotator."""
        medians = [median(work.seconds) for work in self._work.values() if work.seconds]
        return median(medians) if medians else None

"""Heavy work on each task: spread over all cores where that pays, and remembered between runs."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TypeVar

from crowd_consensus.arrays import Floats
from crowd_consensus.result import Answer
from crowd_consensus.structured.kind import Kind

Job = TypeVar("Job")
Done = TypeVar("Done")

TRIAL_SECONDS = 0.5
"""Work runs in this process for this long, to see how much there is."""
WORTH_SECONDS = 4.0
"""Starting processes and sending them the answers takes a second or two."""
MEMORY_BYTES = 256 * 2**20


def map_tasks(function: Callable[[Job], Done], jobs: Sequence[Job]) -> list[Done]:
    """`map`, through joblib's active backend once the remaining work proves long enough."""
    start = perf_counter()
    done: list[Done] = []
    for job in jobs:
        elapsed, remaining = perf_counter() - start, len(jobs) - len(done)
        is_long = elapsed > TRIAL_SECONDS and elapsed * remaining > WORTH_SECONDS * len(done)
        if done and remaining > 1 and is_long:
            from joblib import Parallel, delayed

            return [*done, *Parallel(n_jobs=-1)(map(delayed(function), jobs[len(done) :]))]
        done.append(function(job))
    return done


def compare_tasks(
    kind: Kind[Answer], tasks: Sequence[Sequence[Answer]], memory: str | Path | None
) -> list[Floats]:
    """Each task's similarities. A costly kind's are kept in the folder `memory`, by content."""
    if not kind.is_costly:
        return kind.similarities_by_task(tasks)
    if memory is None:
        return map_tasks(kind.similarities, tasks)
    from importlib.metadata import version

    from joblib import Memory

    store = Memory(memory, verbose=0)
    matrices = map_tasks(partial(store.cache(_compare), version("label-studio-consensus"), kind), tasks)
    store.reduce_size(bytes_limit=MEMORY_BYTES)
    return matrices


def _compare(version: str, kind: Kind[Answer], answers: Sequence[Answer]) -> Floats:
    """`version` is only part of the key: another release may compare differently."""
    return kind.similarities(answers)

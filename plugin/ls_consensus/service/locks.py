"""Keeps a project to one run at a time, across processes. The system frees a lock when its process dies."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from ls_consensus.progress import Progress, silent
from ls_consensus.service.store import Store


@contextmanager
def holding(store: Store, project_ids: Iterable[int], progress: Progress = silent) -> Iterator[None]:
    """Wait for the locks of these Label Studio projects."""
    with ExitStack() as held:
        for lock in _locks(store, project_ids):
            try:
                held.enter_context(lock.acquire(blocking=False))
            except Timeout:
                progress("Waiting for another run")
                held.enter_context(lock)
        yield


@contextmanager
def trying(store: Store, project_ids: Iterable[int]) -> Iterator[bool]:
    """Take the locks if they are free, and say whether they were."""
    with ExitStack() as held:
        try:
            for lock in _locks(store, project_ids):
                held.enter_context(lock.acquire(blocking=False))
            is_ours = True
        except Timeout:
            is_ours = False
        yield is_ours


def is_held(store: Store, project_ids: Iterable[int]) -> bool:
    with trying(store, project_ids) as is_ours:
        return not is_ours


def _locks(store: Store, project_ids: Iterable[int]) -> list[FileLock]:
    # Always in the same order, so that no two runs wait for each other.
    return [FileLock(store.folder("locks") / f"project-{each}") for each in sorted(project_ids)]

"""The process of one queued run. It keeps the service responsive, and gives all its memory back."""

import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from ls_consensus.errors import ConsensusError
from ls_consensus.service import locks, queue
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings

_NICENESS = 10
_POLL_SECONDS = 0.25
_LOOK_SECONDS = 0.1


def start(settings: Settings, project: StoredProject) -> "subprocess.Popen[bytes]":
    """Start a process that waits until the project's queued run is due, carries it out and ends."""
    # -P keeps the working folder off the import path. In a session of its own, Ctrl-C reaches only us.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, start_new_session=True
    )
    assert process.stdin is not None
    # The token goes through a pipe, where no list of processes shows it.
    with suppress(BrokenPipeError), process.stdin:
        pickle.dump((settings, project), process.stdin)
    return process


def is_waiting(store: Store, project: StoredProject) -> bool:
    """Whether a process is already waiting for the project's queued run."""
    with suppress(Timeout), _waiting(store, project):
        return False
    return True


def _waiting(store: Store, project: StoredProject) -> FileLock:
    # The short wait outlasts a look from `is_waiting`.
    return FileLock(store.folder("locks") / f"waiting-{project.serial}", timeout=_LOOK_SECONDS)


def _main() -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    settings, project = pickle.load(sys.stdin.buffer)
    store = Store(settings.home)
    try:
        with _waiting(store, project):
            while (queue.due_at(store, project) or 0) > time.time() or locks.is_held(store, project.members):
                time.sleep(_POLL_SECONDS)
    except Timeout:
        return
    # Here, so that the service does not load what only a run needs.
    from ls_consensus.service.sync import sync_queued

    # An expected failure is in the history by now.
    with suppress(ConsensusError):
        sync_queued(settings, store, project)


if __name__ == "__main__":
    _main()

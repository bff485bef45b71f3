"""The process of one queued run. It keeps the service responsive, and gives all its memory back."""

import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import suppress

from ls_consensus.errors import ConsensusError
from ls_consensus.service import queue
from ls_consensus.service.projects import StoredProject
from ls_consensus.service.store import Store
from ls_consensus.settings import Settings

_NICENESS = 10
_POLL_SECONDS = 0.25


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


def _main() -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    settings, project = pickle.load(sys.stdin.buffer)
    store = Store(settings.home)
    from ls_consensus.service.sync import sync_queued

    while (queue.due_at(store, project) or 0) > time.time():
        time.sleep(_POLL_SECONDS)
    # An expected failure is in the history by now.
    with suppress(ConsensusError):
        sync_queued(settings, store, project)


if __name__ == "__main__":
    _main()

"""How the speed table measures, and what a row of it is."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

REPEATS = 3
LINEAR_SLACK = 1.5
"""Ten times the work may take this much over ten times as long: it no longer fits in the caches."""
COMMAND = Path(sys.executable).with_name("ls-consensus")


@dataclass(frozen=True)
class Row:
    work: str
    beside: str
    """The peer, or "" if `theirs` is a plain limit."""
    ours: float
    theirs: float
    target: float = 1.0
    """The least `theirs / ours` that meets the target."""
    unit: str = "s"
    note: str = ""

    @property
    def is_met(self) -> bool:
        return self.theirs >= self.target * self.ours


def tenfold(work: str, small: float, large: float) -> Row:
    """The row for work that took `large` seconds, when a tenth of it took `small`."""
    return Row(work, "", large, 10 * LINEAR_SLACK * small, note=f"a tenth takes {small:.2g} s")


def best_seconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The shortest of several runs, which is the one least disturbed by the rest of the machine."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def process_cost(command: Sequence[object], repeats: int = REPEATS) -> tuple[float, float]:
    """The shortest time in seconds of a whole process, and its peak memory in MB."""
    peaks = []

    def run() -> None:
        # A child's peak starts from its parent's size, so a small process stands between them.
        arguments = [sys.executable, "-S", "-c", _PEAK_OF_CHILD, *map(str, command)]
        peaks.append(int(subprocess.run(arguments, check=True, stdout=subprocess.PIPE).stdout) / 1024)

    return best_seconds(run, repeats), max(peaks)


_PEAK_OF_CHILD = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""

"""The aggregators of classes beside crowd-kit and cleanlab, and at ten times the usual size."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from crowdkit import aggregation as crowd_kit

from benchmarks.classification_sets import RealSet
from benchmarks.peers.classification import as_table, crowdlab
from benchmarks.speed.measure import Row, best_seconds, process_cost, tenfold
from crowd_consensus import AEFN, DawidSkene, MajorityVote
from crowd_consensus.simulation import classes as simulated
from crowd_consensus.simulation.classes import ClassCrowd

N_TASKS, N_ANNOTATORS, N_CLASSES, OVERLAP = 200_000, 2000, 5, 5
TEXT_ANNOTATORS, CROWDLAB_TASKS = 20, 20_000
"""CROWDLAB holds a table of tasks by annotators, and takes minutes on more of either."""

_PROCESS = f"""
import numpy as np
from crowd_consensus.simulation.classes import crowd
accuracy = np.random.default_rng(0).uniform(0.3, 0.95, {N_ANNOTATORS})
task, worker, label, *_ = crowd(accuracy, {N_TASKS}, n_classes={N_CLASSES}, overlap={OVERLAP})
"""
_OURS = "from crowd_consensus import AEFN; AEFN().fit(task, worker, label)"
_THEIRS = """
from crowdkit.aggregation import DawidSkene
from pandas import DataFrame
DawidSkene().fit(DataFrame(dict(task=task, worker=worker, label=label)))
"""


def rows(data: Path) -> Iterator[Row]:
    yield from _beside_crowd_kit()
    yield from _beside_crowdlab(RealSet.read(data / "classification" / "dev" / "polarity"))
    yield from _at_scale()


def _beside_crowd_kit() -> Iterator[Row]:
    crowd = _crowd()
    table = as_table(crowd)
    their_em = best_seconds(lambda: crowd_kit.DawidSkene().fit(table), repeats=2)
    their_vote = best_seconds(lambda: crowd_kit.MajorityVote().fit(table))
    for method, peer, theirs, target in (
        (AEFN, "DawidSkene", their_em, 2),
        (DawidSkene, "DawidSkene", their_em, 10),
        (MajorityVote, "MajorityVote", their_vote, 2),
    ):
        ours = best_seconds(partial(method().fit, *crowd[:3]))
        yield Row(f"`{method.__name__}`, 1M answers", f"crowd-kit `{peer}`", ours, theirs, target)
    peaks = [process_cost([sys.executable, "-c", _PROCESS + fit], repeats=1)[1] for fit in (_OURS, _THEIRS)]
    yield Row(
        "`AEFN`, 1M answers, peak of the process", "crowd-kit `DawidSkene`", *peaks, target=2, unit="MB"
    )


def _beside_crowdlab(polarity: RealSet) -> Iterator[Row]:
    beside = "CROWDLAB with its classifier"
    ours = best_seconds(partial(AEFN().fit, *polarity.crowd[:3], polarity.items))
    theirs = best_seconds(partial(crowdlab, polarity.crowd, polarity.items), repeats=2)
    yield Row("`AEFN` with text, `polarity`", beside, ours, theirs, target=2)

    whole, part = (_crowd(n_tasks, TEXT_ANNOTATORS) for n_tasks in (N_TASKS, CROWDLAB_TASKS))
    ours = best_seconds(partial(AEFN().fit, *whole[:3], simulated.texts(whole)), repeats=1)
    theirs = best_seconds(partial(crowdlab, part, list(simulated.texts(part).values())), repeats=1)
    note = f"theirs scaled from {CROWDLAB_TASKS:,} tasks"
    yield Row(
        f"`AEFN` with text, {N_TASKS:,} tasks", beside, ours, theirs * N_TASKS / CROWDLAB_TASKS, 2, note=note
    )


def _at_scale() -> Iterator[Row]:
    for work, n_tasks, shape in (
        ("10M answers", N_TASKS, {}),
        ("1M answers, 1,000 classes", N_TASKS // 10, {"n_classes": 1000}),
        ("10M answers, 50 a task", N_TASKS // 10, {"overlap": 50}),
    ):
        small, large = (
            best_seconds(partial(AEFN().fit, *_crowd(size, **shape)[:3]), repeats=1)
            for size in (n_tasks, 10 * n_tasks)
        )
        yield tenfold(f"`AEFN`, {work}", small, large)


def _crowd(
    n_tasks: int = N_TASKS,
    n_annotators: int = N_ANNOTATORS,
    n_classes: int = N_CLASSES,
    overlap: int = OVERLAP,
) -> ClassCrowd:
    accuracy = np.random.default_rng(0).uniform(0.3, 0.95, n_annotators)
    return simulated.crowd(accuracy, n_tasks, n_classes=n_classes, overlap=overlap)

"""Real crowds that answered with classes, and the ways in which the benchmarks cut them down."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from benchmarks.peers.classification import Items
from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.simulation.classes import ClassCrowd

UNKNOWN = -1
OTHER_KINDS = ("emotion_numeric", "med_multilabel")
LEAST_SHARED_TASKS = 20


@dataclass(frozen=True)
class RealSet:
    name: str
    crowd: ClassCrowd
    """Its truth is `UNKNOWN` for some tasks."""
    items: Items | None

    @classmethod
    def read(cls, folder: Path) -> Self:
        tables = {path.name.split(".")[0]: pd.read_csv(path) for path in folder.glob("*.csv*")}
        answers = tables.pop("labels")
        (task, tasks), (annotator, _), (label, classes) = (
            pd.factorize(answers[column], sort=True) for column in ("task", "worker", "label")
        )
        by_task = {name: table.set_index("task").reindex(tasks) for name, table in tables.items()}
        truth = classes.get_indexer(by_task["truth"]["label"])
        items = by_task["features"].to_numpy(float) if "features" in by_task else None
        if "items" in by_task:
            items = by_task["items"]["text"].fillna("").to_numpy(object)
        return cls(folder.name, ClassCrowd(task, annotator, label, truth, np.zeros_like(truth)), items)

    def thinned(self, overlap: int, seed: int) -> Self:
        """At most `overlap` answers per task, drawn at random."""
        task = self.crowd.task
        order = np.lexsort((np.random.default_rng(seed).random(len(task)), task))
        rank = np.arange(len(task)) - np.searchsorted(task[order], task[order])
        return self._keeping(order[rank < overlap])

    def with_truth(self) -> Self:
        return self._keeping(self.crowd.truth[self.crowd.task] != UNKNOWN)

    def team(self, size: int, n_tasks: int, random: np.random.Generator) -> Self | None:
        """Real annotators and tasks that they all answered, without features. None if the draw finds none."""
        crowd = self.crowd
        is_shared, members = crowd.truth != UNKNOWN, []
        for _ in range(size):
            n_shared = np.bincount(crowd.annotator, is_shared[crowd.task])
            n_shared[members] = 0
            n_shared[n_shared < LEAST_SHARED_TASKS] = 0
            if not n_shared.any():
                return None
            members.append(random.choice(len(n_shared), p=n_shared / n_shared.sum()))
            is_shared &= np.isin(np.arange(len(is_shared)), crowd.task[crowd.annotator == members[-1]])
        tasks = random.permutation(np.flatnonzero(is_shared))[:n_tasks]
        return replace(
            self._keeping(np.isin(crowd.task, tasks) & np.isin(crowd.annotator, members)), items=None
        )

    def true_skill(self) -> tuple[Floats, Indices]:
        """Each annotator's skill on the tasks with truth, and their number of answers there."""
        crowd, known = self.crowd, self.crowd.truth[self.crowd.task] != UNKNOWN
        n_classes = crowd.label.max() + 1
        counts = np.zeros((crowd.annotator.max() + 1, n_classes, n_classes))
        np.add.at(counts, (crowd.annotator[known], crowd.truth[crowd.task[known]], crowd.label[known]), 1)
        share = np.bincount(crowd.truth[crowd.truth != UNKNOWN], minlength=n_classes)
        share = share / share.sum()
        # A class that somebody never met gets their overall habits, and so earns nothing.
        rows = counts + 1e-6 * (counts.sum(axis=1, keepdims=True) + 1e-6)
        credit = share[:, None] * (np.eye(n_classes) - share) / (1 - share @ share)
        return (rows / rows.sum(axis=2, keepdims=True) * credit).sum(axis=(1, 2)), counts.sum(axis=(1, 2))

    def _keeping(self, rows: Indices | Mask) -> Self:
        tasks, task = np.unique(self.crowd.task[rows], return_inverse=True)
        _, annotator, label, truth, topic = self.crowd
        crowd = ClassCrowd(task, annotator[rows], label[rows], truth[tasks], topic[tasks])
        return replace(self, crowd=crowd, items=None if self.items is None else self.items[tasks])


def read_sets(data: Path) -> list[RealSet]:
    folders = sorted(path for path in (data / "dev").iterdir() if path.name not in OTHER_KINDS)
    return [RealSet.read(folder) for folder in folders]

"""Classes on real crowds: `python -m benchmarks.classification DATA_FOLDER [PART...]`.

DATA_FOLDER holds, under dev/, a folder for each set.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.classification_sets import UNKNOWN, RealSet, read_sets
from benchmarks.peers import classification as peers
from crowd_consensus import AEFN, AnnotatorStatus
from crowd_consensus.arrays import Floats
from crowd_consensus.classification import METHODS
from crowd_consensus.simulation import classes as simulated

ECE_BINS = 15
THINNING_DRAWS = 10
LEAST_ANSWERS = 20
"""An annotator with fewer answers on tasks with truth has no reliable true skill."""
TEAM_SIZES, TEAM_TASKS = (2, 3, 5), (20, 100, 500)


class Verdict(NamedTuple):
    probabilities: Floats
    """(n_tasks, n_classes)"""
    chosen: Floats
    """(n_tasks, n_classes): 1 for the consensus. Classes that tie for it share the 1."""

    @classmethod
    def likeliest(cls, probabilities: Floats) -> "Verdict":
        is_top = np.isclose(probabilities, probabilities.max(axis=1, keepdims=True), rtol=0, atol=1e-9)
        return cls(probabilities, is_top / is_top.sum(axis=1, keepdims=True))

    def accuracy(self, data: RealSet) -> float:
        known = np.flatnonzero(data.crowd.truth != UNKNOWN)
        return 100 * self.chosen[known, data.crowd.truth[known]].mean()

    def calibration_error(self, data: RealSet) -> float:
        known = np.flatnonzero(data.crowd.truth != UNKNOWN)
        confidence = (self.chosen * self.probabilities).sum(axis=1)[known]
        excess = confidence - self.chosen[known, data.crowd.truth[known]]
        bins = np.minimum(confidence * ECE_BINS, ECE_BINS - 1).astype(int)
        return np.abs(np.bincount(bins, excess)).sum() / len(known)


def ours(method: str, data: RealSet) -> Verdict:
    fitted = METHODS[method]().fit(*data.crowd[:3], data.items)
    n_classes = max(data.crowd.label.max(), data.crowd.truth.max()) + 1
    probabilities = np.zeros((len(fitted.tasks_), n_classes))
    probabilities[:, fitted.classes_] = fitted.probabilities_
    likeliest = Verdict.likeliest(probabilities).chosen
    is_kept = fitted.result_.agreement == 1
    return Verdict(probabilities, np.where(is_kept[:, None], np.eye(n_classes)[fitted.labels_], likeliest))


CONTENDERS: dict[str, Callable[[RealSet], Verdict | None]] = {
    **{method: partial(ours, method) for method in METHODS},
    "crowd-kit DS": lambda data: Verdict.likeliest(peers.crowd_kit("DawidSkene", data.crowd)),
    "CROWDLAB": lambda data: (
        None if data.items is None else Verdict.likeliest(peers.crowdlab(data.crowd, data.items))
    ),
}


def accuracy(sets: list[RealSet], names: list[str]) -> pd.DataFrame:
    verdicts = [(name, data, CONTENDERS[name](data)) for name in names for data in sets]
    scores = pd.DataFrame(
        [
            (name, data.name, each.accuracy(data), each.calibration_error(data))
            for name, data, each in verdicts
            if each
        ],
        columns=["method", "set", "accuracy", "ece"],
    )
    table, ece = (
        scores.pivot(index="set", columns="method", values=value)[names] for value in ("accuracy", "ece")
    )
    summary = {
        "mean": table.mean(skipna=False),
        "worst against majority": table.sub(table["majority"], axis=0).min(),
        "100 x ECE": 100 * ece.mean(skipna=False),
    }
    return pd.concat([table, pd.DataFrame(summary).T])


def thinned(sets: list[RealSet], names: list[str]) -> pd.DataFrame:
    """The sets with features at two answers a task. The last column may overturn two equal answers."""
    rows = {}
    for data in (data for data in sets if data.items is not None):
        draws = [data.thinned(2, seed) for seed in range(THINNING_DRAWS)]
        slow = ("aefn-paper", "gmm-mapml", "map-ml")
        rows[data.name] = {
            name: np.mean([CONTENDERS[name](draw).accuracy(draw) for draw in draws])
            for name in names
            if name not in slow
        }
        overturning = [Verdict.likeliest(ours("aefn", draw).probabilities).accuracy(draw) for draw in draws]
        rows[data.name]["aefn's likeliest class"] = np.mean(overturning)
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    return table


def flags(sets: list[RealSet], names: list[str]) -> pd.DataFrame:
    """Novice flags and intervals against the skill that the truth gives."""
    rows = []
    for data in sets:
        annotators = AEFN().fit(*data.crowd[:3], data.items).annotators_
        for each, skill, n_answers in zip(annotators, *data.true_skill(), strict=True):
            if n_answers >= LEAST_ANSWERS:
                rows.append((each.status is AnnotatorStatus.NOVICE, skill, each.skill, *each.interval))
    table = pd.DataFrame(rows, columns=["flagged", "true", "estimated", "low", "high"])
    figures = {
        "annotators": len(table),
        "precision, %": 100 * (table.true[table.flagged] < 0.5).mean(),
        "recall, %": 100 * table.flagged[table.true < 0.5].mean(),
        "flagged with a true skill of 0.7 or more": table.flagged[table.true >= 0.7].sum(),
        "true skill within the interval, %": 100 * table.true.between(table.low, table.high).mean(),
        "mean excess of estimated skill": (table.estimated - table.true).mean(),
    }
    return pd.Series(figures).to_frame("aefn")


def teams(sets: list[RealSet], names: list[str]) -> pd.DataFrame:
    """AEFN's lead over majority vote in points, and how often a team of equals gets a flag."""
    random, rows = np.random.default_rng(0), {}
    for size, n_tasks in product(TEAM_SIZES, TEAM_TASKS):
        shapes = list(product((2, 4), (1.0, 0.25))) * 30

        def simulate(accuracies: Floats, n_classes: int, skew: float, n_tasks: int = n_tasks) -> RealSet:
            seed = random.integers(2**32)
            return RealSet(
                "", simulated.crowd(accuracies, n_tasks, n_classes=n_classes, skew=skew, seed=seed), None
            )

        equal = [simulate(np.full(size, level), *shape) for level in (0.7, 0.8, 0.9) for shape in shapes]
        mixed = [simulate(random.uniform(0.55, 0.95, size), *shape) for shape in shapes]
        real = [team for data in sets * 10 if (team := data.team(size, n_tasks, random))]
        statuses = [[each.status for each in AEFN().fit(*team.crowd[:3]).annotators_] for team in equal]
        rows[f"{size} annotators, {n_tasks} tasks"] = {
            "equal": _lead(equal),
            "mixed": _lead(mixed),
            "real": _lead(real),
            "equal and flagged, %": 100 * np.mean([AnnotatorStatus.NOVICE in each for each in statuses]),
        }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    return table


def _lead(samples: list[RealSet]) -> float:
    return np.mean(
        [ours("aefn", data).accuracy(data) - ours("majority", data).accuracy(data) for data in samples]
    )


PARTS = {part.__name__: part for part in (accuracy, thinned, flags, teams)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--quick", action="store_true", help="leave out the peers and the published methods")
    arguments = parser.parse_args()
    sets = read_sets(arguments.data)
    names = ["aefn", "dawid-skene", "majority"] if arguments.quick else list(CONTENDERS)
    for part in arguments.parts:
        print(f"{part}\n{PARTS[part](sets, names).to_string(float_format='{:.2f}'.format, na_rep='-')}\n")


if __name__ == "__main__":
    main()

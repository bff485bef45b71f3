"""Label sets, paths, ratings and numbers: `python -m benchmarks.multiple_and_numeric DATA_FOLDER`.

DATA_FOLDER has a folder for each real set. The small teams are simulated.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.next_answer import read_table
from crowd_consensus import AEFN, Hierarchy, MultipleChoice, Numeric, Ordinal
from crowd_consensus.aggregator import Aggregator
from crowd_consensus.simulation import derived as simulated

OVERLAPS = {"all": None, "3": 3, "2": 2}
"""How many answers a task keeps."""
GROUPS = dict.fromkeys(["CAUSES", "SYMPTOM", "MANIFESTATION", "SIDE_EFFECT"], "cause") | dict.fromkeys(
    ["TREATS", "PREVENTS"], "treat"
)
"""The truth of med_multilabel covers these two groups of tags."""
KINDS = {
    "label sets": (MultipleChoice, simulated.label_sets),
    "paths": (Hierarchy, simulated.paths),
    "ratings": (Ordinal, simulated.ratings),
    "estimates": (Numeric, simulated.estimates),
    "readings": (Numeric, simulated.readings),
}
TEAM_SIZES, TASK_COUNTS, EQUAL_CARELESSNESS = (2, 3, 5), (20, 100, 500), (0.15, 0.3, 0.45)
SEEDS = 12

Row = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    tables = {
        "emotion_numeric": numbers(data / "emotion_numeric"),
        "med_multilabel, F1": label_sets(data / "med_multilabel"),
        "Ordinal sets": (row for name in ("web", "adult") for row in ratings(data / name)),
        "Simulated teams: 1 - F1, mean distance, or share of wrong readings": small_teams(),
    }
    for title, rows in tables.items():
        print(f"{title}\n{pd.DataFrame(rows).round(3).to_string(index=False)}\n", flush=True)


def numbers(folder: Path) -> Iterator[Row]:
    for overlap, answers, truth in _thinned(folder):
        by_task = answers.groupby("task").label
        found = {"mean": by_task.mean(), "median": by_task.median(), "ours": _fit(Numeric(), answers)}
        for method, consensus in found.items():
            error = consensus[truth.index] - truth
            yield {
                "answers": overlap,
                "method": method,
                "MAE": error.abs().mean(),
                "RMSE": (error**2).mean() ** 0.5,
            }


def label_sets(folder: Path) -> Iterator[Row]:
    texts = read_table(folder, "items").set_index("task").text.to_dict()
    for overlap, answers, truth in _thinned(folder):
        answers = answers.assign(label=answers.label.str.split("|"))
        grouped = answers.assign(label=answers.label.map(_groups))
        found = {
            "per-tag majority": answers.groupby("task").label.agg(_majority).map(_groups),
            "ours": _fit(MultipleChoice(), answers).map(_groups),
            "ours, with text": _fit(MultipleChoice(), answers, texts).map(_groups),
            "grouped first: majority": grouped.groupby("task").label.agg(_majority),
            "grouped first: ours": _fit(MultipleChoice(), grouped),
        }
        right = [set(each.split("|")) - {"none"} for each in truth]
        yield {"answers": overlap} | {method: _f1(each[truth.index], right) for method, each in found.items()}


def ratings(folder: Path) -> Iterator[Row]:
    methods = {"median": Ordinal(classifier="majority"), "as classes": AEFN(), "as ratings": Ordinal()}
    for (overlap, answers, truth), (name, method) in product(_thinned(folder), methods.items()):
        error = (_fit(method, answers).reindex(truth.index) - truth).dropna()
        figures = {"accuracy": (error == 0).mean(), "MAE": error.abs().mean()}
        yield {"set": folder.name, "answers": overlap, "method": name} | figures


def small_teams() -> Iterator[Row]:
    for (kind, (method, simulate)), size in product(KINDS.items(), TEAM_SIZES):
        runs = []
        for seed, n_tasks in enumerate(TASK_COUNTS * SEEDS):
            mixed = simulate(np.random.default_rng(seed).uniform(0.05, 0.7, size), n_tasks, seed)
            equal = simulate(
                [EQUAL_CARELESSNESS[seed // len(TASK_COUNTS) % len(EQUAL_CARELESSNESS)]] * size, n_tasks, seed
            )
            run = {}
            for team_name, team in {"mixed": mixed, "equal": equal}.items():
                for name in ("majority", "aefn"):
                    fitted = method(classifier=name).fit(team.task, team.annotator, team.answer)
                    run[f"{team_name}: {name}"] = _error(kind, fitted, team.truth)
            runs.append(run | {"equals flagged": any(each.status == "novice" for each in fitted.annotators_)})
        yield {"kind": kind, "annotators": size} | pd.DataFrame(runs).mean().to_dict()


def _thinned(folder: Path) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    answers = read_table(folder, "labels").sample(frac=1, random_state=0)
    truth = read_table(folder, "truth").set_index("task").label
    for name, overlap in OVERLAPS.items():
        yield name, answers.groupby("task").head(overlap or len(answers)), truth


def _fit(method: Aggregator, answers: pd.DataFrame, features: Any = None) -> pd.Series:
    method.fit(answers.task, answers.worker, answers.label, features)
    return pd.Series(list(method.labels_), method.tasks_)


def _groups(tags: Sequence[str]) -> set[str]:
    return {GROUPS[tag] for tag in tags if tag in GROUPS}


def _majority(answers: pd.Series) -> set[str]:
    ticks = Counter(tag for answer in answers for tag in answer)
    return {tag for tag, count in ticks.items() if 2 * count > len(answers)}


def _f1(found: pd.Series, right: Sequence[set[str]]) -> float:
    hits = sum(len(truth.intersection(answer)) for answer, truth in zip(found, right, strict=True))
    return 2 * hits / (sum(map(len, found)) + sum(map(len, right)))


def _error(kind: str, fitted: Aggregator, truth: Sequence[Any]) -> float:
    if isinstance(fitted, MultipleChoice):
        return 1 - np.mean([*map(fitted.similarity, fitted.labels_, truth)])
    distance = np.abs(np.subtract(fitted.labels_, truth))
    return np.mean(distance > 0 if kind == "readings" else distance)


if __name__ == "__main__":
    main()

"""Where the next answer helps most: `python -m benchmarks.next_answer DATA_FOLDER [SET...]`.

Replays each real set from two answers a task. In every round, each order picks the tasks that get one more of
their real answers, and AEFN aggregates what has been collected. DATA_FOLDER has a folder for each set.
"""

import argparse
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_active_learning_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import scale

from crowd_consensus import AEFN, Consensus, MajorityVote
from crowd_consensus.arrays import Floats
from crowd_consensus.next_answer import plan_next_answers, rank_annotators

FIRST_ANSWERS = 2
EXTRA_ANSWERS = 2
"""The budget per task, unless the set has fewer."""
ROUNDS = 8
SEEDS = 3
NOT_CLASSES = ("emotion_numeric", "med_multilabel")


def read_table(folder: Path, name: str) -> pd.DataFrame | None:
    return next((pd.read_csv(path) for path in folder.glob(f"{name}.csv*")), None)


@dataclass
class Replay:
    """The tasks of a set that have a truth, with their answers in a random order."""

    folder: Path
    seed: int

    def __post_init__(self) -> None:
        answers, truth = read_table(self.folder, "labels"), read_table(self.folder, "truth").set_index("task")
        answers = answers[answers.task.isin(truth.index)].sample(frac=1, random_state=self.seed)
        (task, self.tasks), (label, classes) = pd.factorize(answers.task), pd.factorize(answers.label)
        turn = answers.groupby("task").cumcount()
        self.answers = pd.DataFrame(
            {"task": task, "worker": pd.factorize(answers.worker)[0], "label": label, "turn": turn}
        )
        self.truth, self.n_classes = classes.get_indexer(truth.label[self.tasks]), len(classes)
        self.random = np.random.default_rng(self.seed)

    def run(self, order: "Order", *, picks_annotator: bool = False) -> list[float]:
        """The accuracy at the start and after each round."""
        answers, n_tasks = self.answers, len(self.tasks)
        is_seen = answers.turn < FIRST_ANSWERS
        batch = min(EXTRA_ANSWERS * n_tasks, (~is_seen).sum()) // ROUNDS
        accuracy = []
        for done in range(ROUNDS + 1):
            seen, unseen = answers[is_seen], answers[~is_seen]
            consensus = AEFN().fit(seen.task, seen.worker, seen.label).result_
            accuracy.append(100 * np.mean(consensus.answers == self.truth))
            if done == ROUNDS:
                break
            if picks_annotator:
                rank = {name: place for place, name in enumerate(rank_annotators(consensus.annotators))}
                unseen = unseen.sort_values(
                    "worker", key=lambda names, rank=rank: names.map(rank), kind="stable"
                )
            offered = unseen.drop_duplicates("task")
            priority = order(self, seen, consensus)[offered.task]
            is_seen[offered.index[np.lexsort((self.random.random(len(offered)), -priority))[:batch]]] = True
        return accuracy

    @cached_property
    def predictions(self) -> Floats:
        """For ActiveLab: a cross-validated classifier of the first answers, or class frequencies."""
        first = self.answers[self.answers.turn < FIRST_ANSWERS]
        vote = np.array(MajorityVote().fit(first.task, first.worker, first.label).labels_)
        if (items := read_table(self.folder, "items")) is not None:
            features = TfidfVectorizer(min_df=2).fit_transform(items.set_index("task").text[self.tasks])
        elif (numbers := read_table(self.folder, "features")) is not None:
            features = scale(numbers.set_index("task").loc[self.tasks])
        else:
            count = np.bincount(vote, minlength=self.n_classes) + 1
            return np.tile(count / count.sum(), (len(vote), 1))
        folds = KFold(shuffle=True, random_state=0)
        return cross_val_predict(
            LogisticRegression(max_iter=500), features, vote, cv=folds, method="predict_proba"
        )


Order = Callable[[Replay, pd.DataFrame, Consensus], Floats]
"""Gives each task a priority, from the answers seen so far and their consensus."""


def at_random(replay: Replay, seen: pd.DataFrame, consensus: Consensus) -> Floats:
    return np.zeros(len(consensus.tasks))


def by_active_lab(replay: Replay, seen: pd.DataFrame, consensus: Consensus) -> Floats:
    table = seen.pivot(index="task", columns="worker", values="label").to_numpy(float)
    with warnings.catch_warnings(action="ignore"), redirect_stdout(None):
        return -get_active_learning_scores(table, replay.predictions)[0]


def by_gain(replay: Replay, seen: pd.DataFrame, consensus: Consensus) -> Floats:
    return plan_next_answers(consensus, seen.task, seen.worker).gain


ORDERS = {
    "random": partial(Replay.run, order=at_random),
    "ActiveLab": partial(Replay.run, order=by_active_lab),
    "ours": partial(Replay.run, order=by_gain),
    "ours + who": partial(Replay.run, order=by_gain, picks_annotator=True),
}
"""The last also picks, among a task's remaining answers, that of the annotator whom we would ask first."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    arguments = parser.parse_args()
    names = arguments.sets or sorted(
        {each.parent.name for each in arguments.data.glob("*/truth.csv*")} - {*NOT_CLASSES}
    )
    curves = {}
    for name in names:
        replays = [Replay(arguments.data / name, seed) for seed in range(SEEDS)]
        curves[name] = np.mean([[run(each) for run in ORDERS.values()] for each in replays], axis=0)
    curves["mean"] = mean = np.mean(list(curves.values()), axis=0)

    columns = ["start", *(f"{order}, {spent}" for spent in ("half", "all") for order in ORDERS)]
    rows = {name: [curve[0, 0], *curve[:, ROUNDS // 2], *curve[:, ROUNDS]] for name, curve in curves.items()}
    print("Accuracy after half and all of the budget.")
    print(pd.DataFrame.from_dict(rows, "index", columns=columns).round(1).to_string())
    print("\nShare of the budget that reaches the mean accuracy at which random order ends:")
    for order, curve in zip(ORDERS, mean, strict=True):
        share = np.interp(
            mean[0, -1], np.maximum.accumulate(curve), np.linspace(0, 1, ROUNDS + 1), right=np.nan
        )
        print(f"{order}: {share:.0%}")


if __name__ == "__main__":
    main()

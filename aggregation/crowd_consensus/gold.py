"""How close an aggregator comes to gold that it was not shown."""

import copy
import operator
from collections.abc import Callable, Collection, Hashable, Mapping
from statistics import fmean
from typing import Any

from crowd_consensus.aggregator import Aggregator, Features
from crowd_consensus.arrays import Column
from crowd_consensus.folds import assign_folds
from crowd_consensus.result import Answer, GoldAccuracy

# Each fold costs a whole fit. With three, every fit still has two thirds of the gold as anchors.
_N_FOLDS = 3


def gold_accuracy(
    aggregator: Aggregator[Answer],
    baseline: Aggregator[Answer],
    task: Column,
    annotator: Column,
    label: Column,
    features: Features | None = None,
    *,
    gold: Mapping[Any, Answer],
    sample_weight: Column | None = None,
    unscored: Collection[Hashable] = (),
    similarity: Callable[[Answer, Answer], float] = operator.eq,
) -> GoldAccuracy | None:
    """Cross-validate `aggregator` on gold, beside a `baseline` that sees neither gold nor features.

    Tasks in `unscored` anchor every fit but stay out of the figures: a consensus that a reviewer merely
    accepted would flatter the method that proposed it. Returns None if no answered task is left to score.
    Neither aggregator is changed.
    """
    scored = gold.keys() - set(unscored)
    if not scored or not (scored := scored.intersection(task)):
        return None

    def score(fitted: Aggregator[Answer], tasks: Collection[Hashable]) -> list[float]:
        consensus = zip(fitted.tasks_.tolist(), fitted.labels_, strict=True)
        return [float(similarity(answer, gold[task_id])) for task_id, answer in consensus if task_id in tasks]

    fold_of = dict(zip(scored, assign_folds(scored, _N_FOLDS).tolist(), strict=True))
    scores = []
    for fold in sorted(set(fold_of.values())):
        hidden = {task_id for task_id in scored if fold_of[task_id] == fold}
        anchors = {task_id: answer for task_id, answer in gold.items() if task_id not in hidden}
        fitted = copy.copy(aggregator).fit(
            task, annotator, label, features, gold=anchors, sample_weight=sample_weight
        )
        scores += score(fitted, hidden)
    baseline_scores = score(copy.copy(baseline).fit(task, annotator, label), scored)
    return GoldAccuracy(len(scored), fmean(scores), fmean(baseline_scores))

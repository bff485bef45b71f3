"""How likely each of the classes that were given for a task is, however many classes there are."""

from typing import NamedTuple

import numpy as np

from crowd_consensus.aggregator import Features
from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.classification.answers import ClassAnswers
from crowd_consensus.classification.derived import fit_part
from crowd_consensus.classification.estimators import Classifier
from crowd_consensus.folds import hash_tasks

# Beyond these, nothing is learned about a class, while the table of probabilities grows with each.
_MAX_CLASSES = 200
_MIN_TASKS_PER_CLASS = 3
# Stand-in classes are at least this many, so that agreeing by chance stays rare.
_MIN_STAND_INS = 10


class Candidates(NamedTuple):
    """The distinct classes that answers or gold gave for each task, sorted by task and class."""

    task: Indices
    label: Indices
    probability: Floats
    given: Indices
    """For each answer that was asked, its position among the candidates."""


def weigh_candidates(
    classifier: Classifier,
    answers: ClassAnswers,
    is_asked: Mask,
    label: Indices,
    gold: Indices,
    features: Features | None = None,
) -> Candidates:
    """Fit `classifier` to the non-negative `label` of each answer that `is_asked`. `gold` is per task."""
    votes, width = answers.votes, max(label.max(), gold.max()) + 1
    was_asked = votes.sum_by_task(is_asked) > 0
    known = np.flatnonzero(answers.has_gold & was_asked)
    keys = np.append((votes.task * width + label)[is_asked], known * width + gold[known])
    cells, cell = np.unique(keys, return_inverse=True)
    task, candidate = np.divmod(cells, width)
    given, gold_cell = np.split(cell, [is_asked.sum()])

    code = candidate
    most_classes = np.clip(was_asked.sum() / _MIN_TASKS_PER_CLASS, _MIN_STAND_INS, _MAX_CLASSES)
    if len(np.unique(candidate)) > most_classes:
        # Each task's candidates take consecutive stand-ins, from a start that is as good as random.
        place = np.arange(len(task)) - np.searchsorted(task, task)
        start = hash_tasks(votes.tasks.tolist()).astype(np.intp)
        code, features = (start[task] + place) % max(_MIN_STAND_INS, place.max() + 1), None
    answer_code, gold_code = np.zeros_like(label), np.zeros_like(gold)
    answer_code[is_asked], gold_code[known] = code[given], code[gold_cell]
    fit_part(classifier, answers, is_asked, answer_code, gold_code, features)

    row = was_asked.cumsum()[task] - 1
    probability = classifier.probabilities_[row, np.searchsorted(classifier.classes_, code)]
    return Candidates(task, candidate, probability.astype(float), given)

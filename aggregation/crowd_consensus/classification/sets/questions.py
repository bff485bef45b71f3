"""Sets of labels as yes-or-no questions for a classifier: does this label apply to this task?

One fit pools the questions about all labels. It learns who ticks too much or too little, even from a few
tasks, at a cost that does not grow with the number of labels. The most frequent labels then get a fit each,
which learns who is good at that label and can use the features.
"""

from typing import Any, NamedTuple

import numpy as np

from crowd_consensus.aggregator import Features
from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.classification.derived import fit_part
from crowd_consensus.classification.estimators import Classifier, MajorityVote
from crowd_consensus.classification.sets.ticks import Ticks
from crowd_consensus.groups import expand, sum_by

_MAX_OWN_FITS = 16
_MIN_TASKS_FOR_OWN_FIT = 50
# Averaging the two fits guards against the chance errors of either.
_OWN_SHARE = 0.5
# A few boxes that everybody left empty show the pooled fit what a "no" looks like. The rest add only cost.
# A small panel gets fewer: its silence is weak evidence, as people miss more labels than they make up.
_MAX_BLANKS = 5


class Beliefs(NamedTuple):
    """The probability of each box that an answer or gold ticked. The first three are sorted by task."""

    task: Indices
    label: Indices
    probability: Floats
    weight: Floats
    """(n_answers,) on any scale."""
    method: str


def weigh_ticks(ticks: Ticks[Any], classifier: Classifier, features: Features | None) -> Beliefs:
    task, label = (index.astype(np.intp) for index in (ticks.tally + ticks.gold).sorted_indices().nonzero())
    probability, weight = _fit_pooled(ticks, classifier, task, label)
    n_tasks = np.bincount(label, minlength=len(ticks.labels))
    for column in np.argsort(-n_tasks, kind="stable")[:_MAX_OWN_FITS].tolist():
        if n_tasks[column] >= _MIN_TASKS_FOR_OWN_FIT and not isinstance(classifier, MajorityVote):
            boxes = label == column
            own = _fit_label(ticks, classifier, column, features)[task[boxes]]
            probability[boxes] = _OWN_SHARE * own + (1 - _OWN_SHARE) * probability[boxes]
    return Beliefs(task, label, probability, weight, classifier.result_.method)


def _fit_pooled(
    ticks: Ticks[Any], classifier: Classifier, task: Indices, label: Indices
) -> tuple[Floats, Floats]:
    """The probability of each box, and the weight of each answer."""
    answers, votes, n_boxes = ticks.answers, ticks.answers.votes, len(task)
    n_ticked = np.bincount(task, minlength=votes.n_tasks)
    n_blanks = np.clip(
        ticks.n_offers[0] - n_ticked, n_ticked == 0, np.clip(2 * votes.overlap - 3, 1, _MAX_BLANKS)
    )
    question_task = np.append(task, np.repeat(np.arange(votes.n_tasks), n_blanks))

    size = np.diff(votes.bounds)[question_task]
    question, place = expand(size)
    answer = votes.bounds[question_task][question] + place
    said_yes, is_true = np.zeros(len(question), bool), np.zeros(len(size), bool)
    if n_boxes:
        is_box = question < n_boxes
        said_yes[is_box] = ticks.given[answer[is_box], label[question[is_box]]]
        is_true[:n_boxes] = ticks.gold[task, label]
    known = np.flatnonzero(answers.has_gold[question_task])
    gold = dict(zip(known.tolist(), is_true[known].tolist(), strict=True))
    classifier.fit(
        question, votes.annotator[answer], said_yes, gold=gold, sample_weight=answers.weight[answer]
    )
    weight = sum_by(answer, classifier.result_.weight)
    return _probability_of_yes(classifier)[:n_boxes], weight


def _fit_label(ticks: Ticks[Any], classifier: Classifier, column: int, features: Features | None) -> Floats:
    """(n_tasks,): the probability of one label."""
    answers, offered = ticks.answers, ticks.offering(column)
    said_yes: Mask = ticks.given[:, [column]].toarray()[:, 0] > 0
    is_true: Mask = ticks.gold[:, [column]].toarray()[:, 0] > 0
    fit_part(classifier, answers, offered[answers.votes.task], said_yes, is_true, features)
    probability = np.zeros(len(offered))
    probability[offered] = _probability_of_yes(classifier)
    return probability


def _probability_of_yes(classifier: Classifier) -> Floats:
    return np.asarray(classifier.probabilities_ @ classifier.classes_.astype(float))

"""Where one more answer helps most, and whom to ask for it."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from crowd_consensus.arrays import Column, Floats, Indices
from crowd_consensus.result import AnnotatorResult, AnnotatorStatus, Consensus, TaskStatus
from crowd_consensus.votes import Votes

# An estimate outside this range would claim that an answer is worthless, or that it settles everything.
_USUAL_SKILLS = (0.3, 0.95)


class NextAnswers(NamedTuple):
    """Both are aligned with `Consensus.tasks`."""

    gain: Floats
    """The expected fall in the task's error from one more answer, from 0 to 1. It is 0 for gold."""
    annotator: list[Hashable | None]
    """The best-proven annotator who has not answered the task, or None if all capable ones have."""


def plan_next_answers(
    consensus: Consensus[Any],
    task: Column,
    annotator: Column,
    *,
    among: Sequence[AnnotatorResult] | None = None,
) -> NextAnswers:
    """`task` and `annotator` are the columns that were aggregated.

    `among` are those who may be asked, by default all. A novice, or one no better than a guess, never is.
    """
    votes = Votes.index(task, annotator, consensus.weight)
    if not np.array_equal(votes.tasks, consensus.tasks):
        raise ValueError("These are not the tasks of the consensus. Pass the columns that were aggregated.")
    is_open = np.array([status is not TaskStatus.ADJUDICATED for status in consensus.status])
    gain = _expected_gain(consensus, votes) * is_open
    return NextAnswers(gain, _suggest(votes, consensus.annotators if among is None else among))


def rank_annotators(annotators: Sequence[AnnotatorResult]) -> list[Hashable]:
    """Whom to ask, best first: those who are `ok` before the unproven, by the low end of their interval."""
    capable = [each for each in annotators if each.status is not AnnotatorStatus.NOVICE and each.skill > 0]
    capable.sort(key=lambda each: (each.status is not AnnotatorStatus.OK, -each.interval[0]))
    return [each.annotator for each in capable]


def _expected_gain(consensus: Consensus[Any], votes: Votes) -> Floats:
    error = 1 - consensus.confidence.astype(float)
    if consensus.probabilities is None:
        # The error of an average falls with the number of answers, so a further one removes less and less.
        return np.asarray(error / (votes.overlap + 1))
    # The error of a vote falls by the same factor with every answer: the Bhattacharyya coefficient.
    skill = np.clip(np.median([each.skill for each in consensus.annotators]), *_USUAL_SKILLS)
    return np.asarray(error * (1 - np.sqrt(1 - skill**2)))


def _suggest(votes: Votes, annotators: Sequence[AnnotatorResult]) -> list[Hashable | None]:
    names = rank_annotators(annotators)
    rank_of = {name: rank for rank, name in enumerate(names)}
    rank = np.array([rank_of.get(name, len(names)) for name in votes.annotators.tolist()])
    first_free = np.minimum(_first_missing(votes, rank[votes.annotator]), len(names))
    choices = [*names, None]
    return [choices[index] for index in first_free.tolist()]


def _first_missing(votes: Votes, rank: Indices) -> Indices:
    """(n_tasks,): the lowest rank that none of the task's answers has."""
    width = rank.max() + 1
    pairs = np.sort(votes.task * width + rank)
    task, taken = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], width)
    place = np.arange(len(task)) - np.searchsorted(task, task)
    return np.bincount(task[taken == place], minlength=votes.n_tasks)

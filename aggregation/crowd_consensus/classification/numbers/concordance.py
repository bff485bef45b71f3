"""Skill for answers that have an order: Lin's concordance between an annotator and their colleagues."""

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.classification.answers import ClassAnswers
from crowd_consensus.classification.derived import Errors

# An annotator is called biased if the median of their errors is at least this share of their median size.
_BIASED_FROM = 0.75
# Errors relative to chance: 1 for guessing, 2 for a reversed scale.
_REVERSED_FROM = 1.5


def ordered_errors(answers: ClassAnswers, precision: Floats | None, gap: Floats, unit: str = "") -> Errors:
    """Compare each answer with gold or, failing that, with the mean of the other answers to its task.

    Ranks are compared, so that neither the unit nor one wild answer decides. `precision` (n_annotators,)
    weighs the other answers. `gap` (n_answers,) is each answer minus the consensus, in `unit`.
    """
    votes = answers.votes
    count = np.bincount(answers.given, minlength=answers.n_classes)
    class_rank = (count.cumsum() - count / 2) / count.sum()
    rank = class_rank[answers.given]

    say = answers.weight * (votes.overlap > 1)[votes.task]
    if precision is not None:
        say *= precision[votes.annotator]
    others = np.maximum(votes.sum_by_task(say)[votes.task] - say, 0)
    their_ranks = votes.sum_by_task(say * rank)[votes.task] - say * rank
    reference = np.clip(their_ranks / np.where(others > 0, others, 1), 0, 1)
    has_gold = answers.has_gold[votes.task]
    reference[has_gold] = class_rank[answers.gold[votes.task[has_gold]]]
    weight = answers.weight * np.where(has_gold, 1.0, others / (others + 1))

    # Each annotator is measured against the spread of their own tasks.
    total = np.maximum(votes.sum_by_annotator(weight), np.finfo(float).tiny)
    mean = (votes.sum_by_annotator(weight * reference) / total)[votes.annotator]
    made = (rank - reference) ** 2
    by_chance = (rank - mean) ** 2 + (reference - mean) ** 2

    def describe(annotator: int) -> str:
        own = np.flatnonzero(votes.annotator == annotator)
        if np.ptp(answers.given[own]) == 0:
            return "always gives the same answer"
        if (weight * made)[own].sum() > _REVERSED_FROM * (weight * by_chance)[own].sum():
            return "answers low where others answer high; may have the scale reversed"
        return _describe_gaps(gap[own], unit)

    return Errors(made, by_chance, weight, describe, is_circular=False)


def _describe_gaps(gap: Floats, unit: str) -> str:
    size, bias = np.median(np.abs(gap)), np.median(gap)
    if size == 0:
        return f"differs from the consensus on {np.mean(gap != 0):.0%} of tasks"
    if abs(bias) < _BIASED_FROM * size:
        return f"is typically off by {size:.3g} {unit}".rstrip()
    return f"is typically too {'high' if bias > 0 else 'low'} by {abs(bias):.3g} {unit}".rstrip()

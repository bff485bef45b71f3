"""What the aggregators of sets, paths, ratings and numbers share: each builds on a classifier."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.aggregator import Aggregator, Features
from crowd_consensus.arrays import Floats, Mask
from crowd_consensus.classification.answers import ClassAnswers
from crowd_consensus.classification.estimators import METHODS, Classifier, MajorityVote
from crowd_consensus.flags import Flags, judge_annotators
from crowd_consensus.result import AnnotatorResult, AnnotatorStatus, Answer, Consensus
from crowd_consensus.task_status import judge_tasks
from crowd_consensus.votes import Votes

# Everybody starts with this many answers of the crowd's quality, so that a few answers prove nothing.
_PRIOR_ANSWERS = 3
# An annotator who was lucky gains weight and so looks better still. On simulated teams of equals, this widens
# the scatter of skills by up to this factor with two colleagues, and hardly at all with four.
_FEEDBACK = 2


class Errors(NamedTuple):
    """What skill is measured by: skill is 1 - made / by_chance. Arrays are (n_answers,)."""

    made: Floats
    """How far each answer is from the truth, as far as that is known."""
    by_chance: Floats
    """How far the same answer is from the truth of an unrelated task."""
    weight: Floats
    describe: Callable[[int], str]
    """The main fault of the annotator at this position, in words to act on."""
    is_circular: bool = True
    """Whether the truth was estimated from the very answers that are judged by it."""


@dataclass(frozen=True, kw_only=True)
class Outcome(Generic[Answer]):
    """What a method found. Fields are those of `Consensus`, but per-answer arrays are in `Votes` order."""

    answers: Sequence[Answer]
    confidence: Floats
    tied: Mask
    agreement: Floats
    weight: Floats
    """On any scale."""
    similarity: Floats
    errors: Errors
    method: str
    alpha: float


@dataclass(kw_only=True)
class Derived(Aggregator[Answer]):
    """An aggregator that reduces its answers to questions with one class each."""

    classifier: Classifier | str = "aefn"
    """An estimator, or its name in `METHODS`."""

    default_disputed_below: ClassVar[float] = 0.6

    def _new_classifier(self) -> Classifier:
        if not isinstance(self.classifier, str):
            return copy.copy(self.classifier)
        if self.classifier not in METHODS:
            raise ValueError(f"Unknown classifier {self.classifier!r}. Choose from {list(METHODS)}.")
        return METHODS[self.classifier](novice_below=self.novice_below, disputed_below=self.disputed_below)

    @property
    def _counts_heads(self) -> bool:
        """Whether everybody is to weigh the same."""
        return isinstance(self._new_classifier(), MajorityVote)

    @property
    def _threshold(self) -> float:
        return self.default_disputed_below if self.disputed_below is None else self.disputed_below

    def _conclude(self, answers: ClassAnswers, outcome: Outcome[Answer]) -> Consensus[Answer]:
        votes = answers.votes
        confidence = np.where(answers.has_gold, 1.0, outcome.confidence)
        skill, sd = _estimate_skill(answers, outcome.errors)
        flags = judge_annotators(votes, skill, sd, novice_below=self.novice_below, gold=answers.has_gold)
        weight = np.where(votes.sum_by_task(outcome.weight)[votes.task] > 0, outcome.weight, 1.0)
        return Consensus(
            tasks=votes.tasks,
            answers=outcome.answers,
            confidence=confidence,
            agreement=outcome.agreement,
            status=judge_tasks(
                overlap=votes.overlap,
                unanimous=answers.is_unanimous,
                doubted=outcome.tied | (confidence < self._threshold),
                gold=answers.has_gold,
            ),
            weight=votes.in_input_order(weight / votes.sum_by_task(weight)[votes.task]),
            similarity=votes.in_input_order(outcome.similarity),
            annotators=_annotator_results(votes, skill, flags, outcome.errors),
            method=outcome.method,
            alpha=outcome.alpha,
            warnings=flags.warnings,
        )


def fit_part(
    classifier: Classifier,
    answers: ClassAnswers,
    is_asked: Mask,
    label: NDArray[Any],
    gold: NDArray[Any],
    features: Features | None,
) -> None:
    """Fit another question about the same tasks. `is_asked` and `label` are per answer, `gold` per task."""
    votes, known = answers.votes, answers.has_gold
    classifier.fit(
        votes.tasks[votes.task[is_asked]],
        votes.annotator[is_asked],
        label[is_asked],
        features,
        gold=dict(zip(votes.tasks[known].tolist(), gold[known].tolist(), strict=True)),
        sample_weight=answers.weight[is_asked],
    )


def checked_weight(answers: ClassAnswers) -> Floats:
    """(n_answers,): each answer's weight, or 0 if there is no gold or colleague to check it against."""
    return answers.weight * ((answers.votes.overlap > 1) | answers.has_gold)[answers.votes.task]


def _annotator_results(votes: Votes, skill: Floats, flags: Flags, errors: Errors) -> list[AnnotatorResult]:
    ids, counts, skills = votes.annotators.tolist(), np.bincount(votes.annotator).tolist(), skill.tolist()
    results = []
    for index, (status, interval, doubt) in enumerate(flags.verdicts):
        reason = errors.describe(index) if status is AnnotatorStatus.NOVICE else doubt
        results.append(AnnotatorResult(ids[index], counts[index], skills[index], interval, status, reason))
    return results


def _estimate_skill(answers: ClassAnswers, errors: Errors) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each annotator's skill, from those of a ratio of two sums."""
    votes = answers.votes
    made, by_chance = errors.weight * errors.made, errors.weight * errors.by_chance
    if not by_chance.sum() > 0:
        return np.zeros(votes.n_annotators), np.ones(votes.n_annotators)
    typical = by_chance.sum() / errors.weight.sum()
    total = votes.sum_by_annotator(by_chance) + _PRIOR_ANSWERS * typical
    ratio = (votes.sum_by_annotator(made) + _PRIOR_ANSWERS * typical * made.sum() / by_chance.sum()) / total
    feedback = (_FEEDBACK - 1) * (2 / np.maximum(votes.overlap - 1, 2)) ** 2
    widening = 1 + feedback * (errors.is_circular & ~answers.has_gold)
    scatter = votes.sum_by_annotator(
        ((made - ratio[votes.annotator] * by_chance) * widening[votes.task]) ** 2
    )
    return np.maximum(1 - ratio, -1), np.sqrt(scatter + _PRIOR_ANSWERS * typical**2) / total

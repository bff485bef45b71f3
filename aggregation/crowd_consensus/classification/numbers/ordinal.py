"""Answers that are levels on a scale."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from crowd_consensus.aggregator import Inputs
from crowd_consensus.agreement import ordinal_alpha
from crowd_consensus.arrays import Floats
from crowd_consensus.classification.answers import TIE, ClassAnswers
from crowd_consensus.classification.derived import Derived, Outcome, fit_part
from crowd_consensus.classification.numbers.bias_noise import Estimate, estimate_values
from crowd_consensus.classification.numbers.concordance import ordered_errors
from crowd_consensus.classification.numbers.numeric import MIN_SHARED_TASKS, index_numbers
from crowd_consensus.result import Consensus

# The model of numbers starts with half the say, and has a quarter at this many shared tasks: the classifier
# learns the order of the levels from their confusions, and learns it better.
_ORDER_FADES_AT = 200
# In levels: even a sure estimate does not rule out the next level.
_BLUR = 0.3


@dataclass(kw_only=True)
class Ordinal(Derived[Any]):
    """Aggregate ratings, given as numbers of which only the order matters.

    The classifier learns each annotator's own use of the scale, and a model of bias and noise adds that 4 is
    close to 5. The consensus is the median of their joint belief, within the range of the task's answers.
    With `classifier="majority"` it is the median of the answers, the lower of two.
    """

    default_disputed_below: ClassVar[float] = 0.5

    def _aggregate(self, inputs: Inputs[Any]) -> Consensus[Any]:
        answers = index_numbers(inputs)
        votes, given = answers.votes, answers.given
        levels = answers.classes
        if ((levels % 1 == 0) & (np.abs(levels) < np.iinfo(np.int32).max)).all():
            levels = levels.astype(int)
        classifier, everyone = self._new_classifier(), np.ones(len(given), bool)
        fit_part(classifier, answers, everyone, levels[given], levels[answers.gold], inputs.features)
        nominal = classifier.result_
        probabilities, precision = classifier.probabilities_, None
        if not self._counts_heads and (votes.overlap > 1).sum() >= MIN_SHARED_TASKS:
            known = np.where(answers.has_gold, answers.gold, np.nan)
            estimate = estimate_values(votes, given.astype(float), answers.weight, known)
            probabilities, precision = _pool(probabilities, estimate, answers), estimate.precision

        at_most = probabilities.cumsum(axis=1)
        low, high = (extreme.reduceat(given, votes.bounds[:-1]) for extreme in (np.minimum, np.maximum))
        level = np.where(
            answers.has_gold, answers.gold, np.clip((at_most < 0.5 - TIE).sum(axis=1), low, high)
        )
        each = np.arange(votes.n_tasks)
        outcome = Outcome(
            answers=[nominal.classes[index] for index in level.tolist()],
            confidence=probabilities[each, level],
            tied=np.abs(at_most[each, level] - 0.5) < TIE,
            agreement=nominal.agreement,
            weight=nominal.weight,
            similarity=np.equal(given, level[votes.task]).astype(float),
            errors=ordered_errors(
                answers, precision, answers.classes[given] - answers.classes[level][votes.task]
            ),
            method=nominal.method,
            alpha=ordinal_alpha(votes, given),
        )
        consensus = self._conclude(answers, outcome)
        annotators = [
            replace(ordered, confusion=unordered.confusion)
            for ordered, unordered in zip(consensus.annotators, nominal.annotators, strict=True)
        ]
        return replace(consensus, annotators=annotators, classes=nominal.classes, probabilities=probabilities)


def _pool(probabilities: Floats, estimate: Estimate, answers: ClassAnswers) -> Floats:
    """(n_tasks, n_levels): the classifier's belief, joined with a bell around each task's estimate."""
    n_levels, support = answers.n_classes, estimate.support[:, None]
    distance = (np.arange(n_levels) - estimate.value[:, None]) / np.hypot(estimate.sd, _BLUR)[:, None]
    bell = np.exp(-(distance**2) / 2) + TIE**2
    by_order = support * bell / bell.sum(axis=1, keepdims=True) + (1 - support) / n_levels
    say = 0.5 * _ORDER_FADES_AT / (_ORDER_FADES_AT + (answers.votes.overlap > 1).sum())
    pooled = (probabilities + TIE**2) ** (1 - say) * (by_order + TIE**2) ** say
    return np.where(answers.has_gold[:, None], probabilities, pooled / pooled.sum(axis=1, keepdims=True))

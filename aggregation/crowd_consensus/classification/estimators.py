"""The methods for answers that are one class out of several."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from crowd_consensus.aggregator import Aggregator, Features
from crowd_consensus.agreement import class_agreement, nominal_alpha
from crowd_consensus.arrays import Column, Floats
from crowd_consensus.classification.answers import ClassAnswers
from crowd_consensus.flags import judge_annotators
from crowd_consensus.result import AnnotatorResult, Consensus
from crowd_consensus.task_status import judge_tasks


@dataclass(kw_only=True)
class Classifier(Aggregator[Any]):
    """An aggregator of classes."""

    method: ClassVar[str]
    rounds: ClassVar[int] = 20

    @property
    def classes_(self) -> NDArray[Any]:
        return np.asarray(self._classes)

    @property
    def probabilities_(self) -> Floats:
        assert self.result_.probabilities is not None
        return self.result_.probabilities

    def _aggregate(
        self,
        task: Column,
        annotator: Column,
        label: Column,
        features: Features | None,
        gold: Mapping[Hashable, Any],
        sample_weight: Column | None,
    ) -> Consensus[Any]:
        answers = ClassAnswers.index(task, annotator, label, gold, sample_weight)
        votes, given, identity = answers.votes, answers.given, np.eye(answers.n_classes)
        self._classes = answers.classes
        tally = np.full((votes.n_tasks, answers.n_classes), 1e-9)
        np.add.at(tally, (votes.task, given), answers.weight)
        posterior = tally / tally.sum(1, keepdims=True)
        for step in range(self.rounds + 1):
            posterior[answers.has_gold] = identity[answers.gold[answers.has_gold]]
            counts = np.tile(0.5 + identity, (votes.n_annotators, 1, 1))
            np.add.at(counts, (votes.annotator, given), posterior[votes.task] * answers.weight[:, None])
            if step == self.rounds:
                break
            evidence = np.log(counts / counts.sum(1, keepdims=True))[votes.annotator, given]
            logits = np.tile(np.log(posterior.sum(0) + 1), (votes.n_tasks, 1))
            np.add.at(logits, votes.task, evidence * answers.weight[:, None])
            posterior = np.exp(logits - logits.max(1, keepdims=True))
            posterior /= posterior.sum(1, keepdims=True)
        agreement = class_agreement(votes, given)
        best = np.where((agreement == 1) & ~answers.has_gold, given[votes.bounds[:-1]], posterior.argmax(1))
        confidence = posterior[np.arange(votes.n_tasks), best]
        size, chance = counts.sum((1, 2)), 1 / max(answers.n_classes, 2)
        accuracy = np.einsum("jcc->j", counts) / size
        skill = (accuracy - chance) / (1 - chance)
        sd = np.sqrt(accuracy * (1 - accuracy) / size) / (1 - chance)
        flags = judge_annotators(votes, skill, sd, novice_below=self.novice_below, gold=answers.has_gold)
        n_answers = np.bincount(votes.annotator).tolist()
        doubted = confidence < (0.7 if self.disputed_below is None else self.disputed_below)
        return Consensus(
            tasks=votes.tasks,
            answers=answers.classes[best].tolist(),
            confidence=confidence,
            agreement=agreement,
            status=judge_tasks(
                overlap=votes.overlap, unanimous=agreement == 1, doubted=doubted, gold=answers.has_gold
            ),
            weight=votes.in_input_order(1 / votes.overlap[votes.task]),
            similarity=votes.in_input_order((given == best[votes.task]).astype(float)),
            annotators=[
                AnnotatorResult(name, n_answers[j], float(skill[j]), v.interval, v.status, v.reason)
                for j, (name, v) in enumerate(zip(votes.annotators.tolist(), flags.verdicts, strict=True))
            ],
            method=self.method,
            alpha=nominal_alpha(votes, given),
            warnings=flags.warnings,
            classes=answers.classes.tolist(),
            probabilities=posterior,
        )


@dataclass(kw_only=True)
class AEFN(Classifier):
    method = "aefn"


@dataclass(kw_only=True)
class DawidSkene(Classifier):
    method = "dawid-skene"


@dataclass(kw_only=True)
class MajorityVote(Classifier):
    method = "majority"
    rounds = 0


METHODS: dict[str, Callable[..., Classifier]] = {
    method.method: method for method in (AEFN, DawidSkene, MajorityVote)
}

"""The aggregators for structured answers."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from crowd_consensus.aggregator import Aggregator, Features, Inputs
from crowd_consensus.arrays import Floats
from crowd_consensus.result import Answer, Consensus
from crowd_consensus.structured.crowd import Crowd
from crowd_consensus.structured.exemplar import fit_exemplars
from crowd_consensus.structured.kind import ROUNDING, FusibleKind, Kind, Pairwise, Panel
from crowd_consensus.structured.outcome import Outcome, adjudicate, fuse, select
from crowd_consensus.structured.report import report
from crowd_consensus.structured.weights import vote_weights

_LEAST_GOLD = 10
_GOLD_EVIDENCE = 2.0
"""Gold overrules the kind's choice between fusing and selecting at this many standard errors."""


@dataclass(kw_only=True)
class StructuredAggregator(Aggregator[Answer]):
    """Weighs the answers, selects one for each task, and may then fuse. `features` maps task ids to texts."""

    name: ClassVar[str]

    kind: Kind[Answer] | Callable[[Answer, Answer], float]
    """A kind of answer, or a symmetric function `similarity(a, b)` from 0 (unrelated) to 1 (equal)."""
    memory: str | Path | None = None
    """A folder of your own in which a costly kind's similarities are kept between runs, up to 256 MB."""

    def _aggregate(self, inputs: Inputs[Answer]) -> Consensus[Answer]:
        kind = self.kind if isinstance(self.kind, Kind) else Pairwise(self.kind)
        crowd = Crowd.compare(
            kind,
            inputs.task,
            inputs.annotator,
            inputs.label,
            _texts(inputs.features),
            gold=inputs.gold,
            sample_weight=inputs.sample_weight,
            memory=self.memory,
        )
        weight = self._weigh(crowd)
        panels = crowd.panels(weight)
        selected = select(crowd, self._merit(crowd, weight))
        method, outcomes = self._improve(crowd, panels, selected)
        return report(
            crowd,
            panels,
            adjudicate(crowd, outcomes),
            method=method,
            novice_below=self.novice_below,
            disputed_below=self.disputed_below,
        )

    @abstractmethod
    def _weigh(self, crowd: Crowd[Answer]) -> Floats:
        """(n_answers,) vote weights that sum to 1 on each task."""

    def _merit(self, crowd: Crowd[Answer], weight: Floats) -> Floats:
        return crowd.similarity @ weight

    def _improve(
        self, crowd: Crowd[Answer], panels: Sequence[Panel[Answer]], selected: list[Outcome[Answer]]
    ) -> tuple[str, list[Outcome[Answer]]]:
        """The name of the method that had the last word, and its outcomes."""
        return self.name, selected


@dataclass(kw_only=True)
class PlainMedoid(StructuredAggregator[Answer]):
    """The answer most like the others, with all annotators counting alike (Peng et al., Equation 1)."""

    name = "plain-medoid"

    def _weigh(self, crowd: Crowd[Answer]) -> Floats:
        return crowd.shares(crowd.evidence)


@dataclass(kw_only=True)
class Exemplar(StructuredAggregator[Answer]):
    """The medoid under weights from exemplar-based clustering (Peng et al., Algorithm 1 and Equation 2)."""

    name = "exemplar"

    alpha: float = 1.0
    """How strongly an annotator's weights are tied together across tasks."""

    def _weigh(self, crowd: Crowd[Answer]) -> Floats:
        if not self.alpha >= 0:
            raise ValueError(f"alpha is {self.alpha}. Pass 0 or more.")
        return fit_exemplars(crowd, self.alpha).weight


@dataclass(kw_only=True)
class Medoid(StructuredAggregator[Answer]):
    """The answer most like those of the annotators who err least."""

    name = "medoid"

    def _weigh(self, crowd: Crowd[Answer]) -> Floats:
        return vote_weights(crowd)

    def _merit(self, crowd: Crowd[Answer], weight: Floats) -> Floats:
        # The root favours broad support over a clique of near-copies.
        return crowd.similarity.map(np.sqrt) @ weight


@dataclass(kw_only=True)
class Fusion(Medoid[Answer]):
    """Votes on the parts of the answers and reassembles them. A kind without parts gets the medoid."""

    name = "fuse"

    def _improve(
        self, crowd: Crowd[Answer], panels: Sequence[Panel[Answer]], selected: list[Outcome[Answer]]
    ) -> tuple[str, list[Outcome[Answer]]]:
        if isinstance(crowd.kind, FusibleKind):
            return Fusion.name, fuse(crowd, crowd.kind, panels, selected)
        return Medoid.name, selected


@dataclass(kw_only=True)
class Auto(Medoid[Answer]):
    """Fuses where that suits the answers, and otherwise selects. Gold that shows the opposite overrules."""

    name = "auto"

    def _improve(
        self, crowd: Crowd[Answer], panels: Sequence[Panel[Answer]], selected: list[Outcome[Answer]]
    ) -> tuple[str, list[Outcome[Answer]]]:
        if not isinstance(crowd.kind, FusibleKind):
            return Medoid.name, selected
        should_fuse = crowd.kind.suits_fusion(panels)
        judges = [task for task in crowd.gold if not crowd.unanimous[task]]
        if not should_fuse and len(judges) < _LEAST_GOLD:
            return Medoid.name, selected
        fused = fuse(crowd, crowd.kind, panels, selected)
        if len(judges) >= _LEAST_GOLD:
            gain = _score(crowd, fused, judges) - _score(crowd, selected, judges)
            if abs(gain.mean()) > _GOLD_EVIDENCE * gain.std(ddof=1) / np.sqrt(len(gain)) + ROUNDING:
                should_fuse = gain.mean() > 0
        return (Fusion.name, fused) if should_fuse else (Medoid.name, selected)


METHODS: Mapping[str, type[StructuredAggregator[Any]]] = {
    method.name: method for method in (Auto, Fusion, Medoid, Exemplar, PlainMedoid)
}


def _score(crowd: Crowd[Answer], outcomes: Sequence[Outcome[Answer]], tasks: Sequence[int]) -> Floats:
    """The similarity to gold on each of the tasks."""
    answers = [[outcomes[task].answer] for task in tasks]
    return np.concatenate(crowd.kind.similarities_to_by_task([crowd.gold[task] for task in tasks], answers))


def _texts(features: Features | None) -> Mapping[Any, str]:
    if features is None:
        return {}
    if isinstance(features, Mapping) and all(isinstance(text, str) for text in features.values()):
        return {task: str(text) for task, text in features.items()}
    raise ValueError("For structured answers, features must map task ids to texts. Pass that, or None.")

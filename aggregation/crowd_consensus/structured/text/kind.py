"""Free text as a kind of answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import median
from typing import Any, Self

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.kind import Fused, FusibleKind, Panel
from crowd_consensus.structured.text.alignment import Words
from crowd_consensus.structured.text.faults import copying_faults, writing_faults
from crowd_consensus.structured.text.fusion import fuse_words
from crowd_consensus.structured.text.similarity import edit_similarity, phrase_similarity, phrases
from crowd_consensus.structured.text.wording import Text, Wording

_NEAR_COPIES = 0.5
"""The typical edit similarity above which answers are copies of one text. Translations stay near 0.3."""
_SAMPLED_WORDS = 1000
"""The start of a long text shows that well enough."""
_NOT_IDENTICAL = 0.995
"""Texts that differ only in case, punctuation or spacing are nearly, but not quite, the same answer."""


@dataclass(frozen=True)
class TextKind(FusibleKind[Text]):
    """Free text. Transcripts are fused word by word; translations and summaries are selected whole."""

    disputed_below = 0.8

    are_near_copies: bool = True
    """Learned from the answers by `adapted_to`."""
    _wordings: dict[Text, Wording] = field(default_factory=dict, repr=False, compare=False)
    """The project's answers, cut into words once."""

    def adapted_to(self, answers: Sequence[Sequence[Text]]) -> Self:
        if strays := [answer for task in answers for answer in task if not isinstance(answer, tuple)]:
            raise ValueError(f"Expected a tuple of texts but got {strays[0]!r:.80}. Pass (text,) for one.")
        wordings = {answer: Wording.of(answer) for task in answers for answer in task}
        similarities = [
            edit_similarity(first, second)
            for task in answers
            for first, second in combinations([wordings[answer].words[:_SAMPLED_WORDS] for answer in task], 2)
        ]
        return replace(self, are_near_copies=median(similarities or [1]) > _NEAR_COPIES, _wordings=wordings)

    def similarities(self, answers: Sequence[Text]) -> Floats:
        prepare, compare = self._measure()
        prepared = list(map(prepare, answers))
        matrix = [[1.0] * len(answers) for _ in answers]
        for first, second in combinations(range(len(answers)), 2):
            if answers[first] != answers[second]:
                matrix[first][second] = matrix[second][first] = _NOT_IDENTICAL * compare(
                    prepared[first], prepared[second]
                )
        return np.array(matrix)

    def similarities_to(self, answer: Text, others: Sequence[Text]) -> Floats:
        prepare, compare = self._measure()
        prepared = prepare(answer)
        return np.array(
            [
                1.0 if other == answer else _NOT_IDENTICAL * compare(prepared, prepare(other))
                for other in others
            ]
        )

    def suits_fusion(self, panels: Sequence[Panel[Text]]) -> bool:
        return self.are_near_copies

    def fuse(self, panels: Sequence[Panel[Text]], n_annotators: int) -> list[Fused[Text]]:
        wordings = [[self._wording(answer) for answer in panel.answers] for panel in panels]
        return [Fused(text) for text in fuse_words(panels, wordings)]

    def faults(self, panels: Sequence[Panel[Text]], consensus: Sequence[Text]) -> dict[int, str]:
        if not panels:
            return {}
        annotator = np.concatenate([panel.annotator for panel in panels])
        answers = [self._words(answer) for panel in panels for answer in panel.answers]
        agreed = [self._words(text) for text in consensus]
        beside = [words for words, panel in zip(agreed, panels, strict=True) for _ in panel.answers]
        return (copying_faults if self.are_near_copies else writing_faults)(annotator, answers, beside)

    def _wording(self, answer: Text) -> Wording:
        return self._wordings.get(answer) or Wording.of(answer)

    def _words(self, answer: Text) -> Words:
        return self._wording(answer).words

    def _measure(self) -> tuple[Callable[[Text], Any], Callable[[Any, Any], float]]:
        """How to prepare an answer, and how to compare two prepared ones."""
        return (self._words, edit_similarity) if self.are_near_copies else (phrases, phrase_similarity)

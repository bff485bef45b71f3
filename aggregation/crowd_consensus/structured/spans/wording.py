"""What the words in and around a span say of it, learned from how the crowd treated them elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np
import regex

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.structured.groups import distinct, numbered, sum_by
from crowd_consensus.structured.spans.candidates import Candidates
from crowd_consensus.structured.words import WORD

TOKEN = regex.compile(rf"{WORD}|\S|\Z", regex.VERSION1)
"""A word or a sign. An empty token closes each text, so that every span has one before and after it."""
PASSAGE_LENGTH = 5000
"""Characters. A span learns only from other passages, or its own votes would come back as evidence."""
PRIOR_SPANS = 2.0
"""Every trait starts with this many spans of average outcome."""
RIDGE = 2.0
"""Holds the traits' weights near zero while there are few spans to learn from."""
NEWTON_STEPS = 6


class Trait(NamedTuple):
    """Something that spans can have in common, such as their first word."""

    value: Indices
    local: Indices
    """Equal for equal values in one passage."""

    @classmethod
    def of(cls, value: Indices, passage: Indices) -> Self:
        return cls(value, np.unique(value * (passage.max() + 1) + passage, return_inverse=True)[1])

    def elsewhere(self, amount: Floats) -> Floats:
        """For each holder, the summed amount of the holders of its value in other passages."""
        anywhere, here = (sum_by(group, amount)[group] for group in self)
        return (anywhere - here).clip(0)

    def log_odds(self, belief: Floats) -> Floats:
        """How much more believed than average each holder's value is in other passages."""
        usual = (belief.sum() + 1) / (len(belief) + 2)
        believed = self.elsewhere(belief) / usual + PRIOR_SPANS
        doubted = self.elsewhere(1 - belief) / (1 - usual) + PRIOR_SPANS
        log_odds: Floats = np.log(believed / doubted)
        return log_odds


@dataclass(frozen=True)
class Wording:
    """The traits of the candidates. Where a task's text is unknown, only their length says anything."""

    passage: Indices
    phrase: Trait
    context: Sequence[Trait]
    """The shape of the phrase, its first and last word, and the words before and after it."""
    form: Sequence[Trait]
    """The number of words, and the shapes of the words before and after."""
    measures: Floats
    """(n, 3): how often its words lie in spans elsewhere, its log length, and that where above average."""

    @classmethod
    def of(cls, candidates: Candidates, texts: Sequence[str]) -> Self:
        tokens = _Tokens.of(texts)
        first, stop = tokens.covered_by(candidates)
        passage = distinct(candidates.task, candidates.bounds[:, 0] // PASSAGE_LENGTH)[1]
        places = zip(candidates.task.tolist(), candidates.bounds.tolist(), strict=True)
        phrases = [texts[task][start:end] for task, (start, end) in places]
        word = numbered(tokens.words)[1]
        shape = cache(_shape)
        shapes = [numbered(shape(tokens.words[at]) for at in side.tolist())[1] for side in (first - 1, stop)]
        size = np.round(2 * np.log1p(stop - first)).astype(np.intp)
        context = [numbered(map(shape, phrases))[1], word[first], word[stop - 1], word[first - 1], word[stop]]
        log_length = np.log(candidates.length) - np.log(candidates.length).mean()
        marked = tokens.marked_elsewhere(first, stop, candidates.vote)
        return cls(
            passage,
            Trait.of(numbered(phrases)[1], passage),
            [Trait.of(value, passage) for value in context],
            [Trait.of(value, passage) for value in (size, *shapes)],
            np.column_stack([marked, log_length, np.maximum(log_length, 0)]),
        )

    def log_odds(self, belief: Floats) -> Floats:
        """(n,) the evidence of the wording for each candidate, given the (n,) belief in all of them."""
        traits = (self.phrase, *self.context, *self.form)
        features = np.column_stack([*(trait.log_odds(belief) for trait in traits), self.measures])
        evidence: Floats = features @ _logistic_slopes(features, belief)
        return evidence


def sigmoid(log_odds: Floats) -> Floats:
    probability: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return probability


class _Tokens(NamedTuple):
    """The tokens of all texts, one text after another."""

    words: list[str]
    task: Indices
    bounds: Indices

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        bounds = [[match.span() for match in TOKEN.finditer(text)] for text in texts]
        words = [text[start:end] for text, spans in zip(texts, bounds, strict=True) for start, end in spans]
        task = np.repeat(np.arange(len(texts)), [len(spans) for spans in bounds])
        return cls(
            words,
            task,
            np.fromiter((at for spans in bounds for span in spans for at in span), np.intp).reshape(-1, 2),
        )

    def covered_by(self, candidates: Candidates) -> tuple[Indices, Indices]:
        """Each candidate's first token, and the token after its last."""
        task, (start, end) = candidates.task, candidates.bounds.T
        closing = np.searchsorted(self.task, task, side="right") - 1
        first = np.searchsorted(self.task + 1j * self.bounds[:, 1], task + 1j * start, side="right")
        stop = np.searchsorted(self.task + 1j * self.bounds[:, 0], task + 1j * end)
        return np.minimum(first, closing), np.clip(stop, np.minimum(first, closing), closing)

    def marked_elsewhere(self, first: Indices, stop: Indices, vote: Floats) -> Floats:
        """For each run of tokens, the mean log odds that its words lie in a span in other passages."""
        edges = np.bincount(first, vote, len(self.words)) - np.bincount(stop, vote, len(self.words))
        word = numbered("0" if word.isdigit() else word.lower() for word in self.words)[1]
        passage = distinct(self.task, self.bounds[:, 0] // PASSAGE_LENGTH)[1]
        odds = Trait.of(word, passage).log_odds(np.clip(edges.cumsum(), 0, 1))
        running = np.concatenate([[0], odds.cumsum()])
        mean: Floats = (running[stop] - running[first]) / np.maximum(stop - first, 1)
        return mean


def _shape(phrase: str) -> str:
    """The runs of capitals, other letters, digits, spaces and signs: "Route 66!" gives "Aa 0."."""
    return "".join(kind for kind, _ in groupby(map(_character_kind, phrase)))


@cache
def _character_kind(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else " " if character.isspace() else "."


def _logistic_slopes(features: Floats, target: Floats) -> Floats:
    """Ridge logistic regression on targets between 0 and 1, which scikit-learn's does not take."""
    design = np.column_stack([features, np.ones(len(target))])
    coefficients = np.zeros(design.shape[1])
    for _ in range(NEWTON_STEPS):
        predicted = sigmoid(design @ coefficients)
        curvature = (design.T * predicted * (1 - predicted)) @ design + RIDGE * np.eye(len(coefficients))
        coefficients += np.linalg.solve(curvature, design.T @ (target - predicted) - RIDGE * coefficients)
    return coefficients[:-1]

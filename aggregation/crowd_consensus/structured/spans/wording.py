"""What the words in and around a span say of it, learned from how the crowd treated them elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from crowd_consensus.arrays import Floats, Indices, sigmoid
from crowd_consensus.groups import numbered, paired, sum_by
from crowd_consensus.structured.spans.candidates import Candidates
from crowd_consensus.structured.spans.tokens import Tokens

_PASSAGE_LENGTH = 5000
"""Characters. A span learns only from other passages, or its own votes would come back as evidence."""
_PRIOR_SPANS = 2.0
"""Every trait starts with this many spans of average outcome."""
_RIDGE = 2.0
"""Holds the traits' weights near zero while there are few spans to learn from."""
_NEWTON_STEPS = 5


class Trait(NamedTuple):
    """Something that spans can have in common, such as their first word."""

    value: Indices
    local: Indices
    """Equal for equal values in one passage."""

    @classmethod
    def of(cls, value: Indices, passage: Indices) -> Self:
        return cls(value, paired(value, passage))

    def elsewhere(self, amount: Floats) -> Floats:
        """For each holder, the summed amount of the holders of its value in other passages."""
        anywhere, here = (sum_by(group, amount)[group] for group in self)
        return (anywhere - here).clip(0)

    def log_odds(self, belief: Floats) -> Floats:
        """How much more believed than average each holder's value is in other passages."""
        usual = (belief.sum() + 1) / (len(belief) + 2)
        believed = self.elsewhere(belief) / usual + _PRIOR_SPANS
        doubted = self.elsewhere(1 - belief) / (1 - usual) + _PRIOR_SPANS
        log_odds: Floats = np.log(believed / doubted)
        return log_odds


@dataclass(frozen=True)
class Wording:
    """The traits of the candidates. Where a task's text is unknown, only their length says anything."""

    passage: Indices
    phrase: Trait
    context: Sequence[Trait]
    """The shapes of its first and last word, those words, and the words before and after it."""
    form: Sequence[Trait]
    """The number of words, and the shapes of the words before and after."""
    measures: Floats
    """(n, 4): two of how often its words lie in spans elsewhere, and two of its length."""

    @classmethod
    def of(cls, candidates: Candidates, texts: Sequence[str]) -> Self:
        tokens = Tokens.of(texts)
        first, stop = tokens.covered_by(candidates.task, candidates.bounds)
        passage = _passages(tokens)[first]
        starts, ends = candidates.bounds.T.tolist()
        phrases = [
            texts[task][start:end]
            for task, start, end in zip(candidates.task.tolist(), starts, ends, strict=True)
        ]
        word, shape = tokens.word, tokens.shape
        n_words = (stop - first).clip(1)
        size = np.round(2 * np.log1p(n_words)).astype(np.intp)
        outline = paired(shape[first], shape[stop - 1])
        context = (outline, word[first], word[stop - 1], word[first - 1], word[stop])
        log_length = np.log(candidates.length) - np.log(candidates.length).mean()
        marked = _marked_elsewhere(tokens, first, stop, candidates.vote)
        return cls(
            passage,
            Trait.of(numbered(phrases)[1], passage),
            [Trait.of(value, passage) for value in context],
            [Trait.of(value, passage) for value in (size, shape[first - 1], shape[stop])],
            np.column_stack(
                [marked / n_words, marked / np.sqrt(n_words), log_length, np.maximum(log_length, 0)]
            ),
        )

    def log_odds(self, belief: Floats) -> Floats:
        """(n,) the evidence of the wording for each candidate, given the (n,) belief in all of them."""
        traits = (self.phrase, *self.context, *self.form)
        features = np.column_stack([*(trait.log_odds(belief) for trait in traits), self.measures])
        evidence: Floats = features @ _logistic_slopes(features, belief)
        return evidence


def _passages(tokens: Tokens) -> Indices:
    start = tokens.text_starts[tokens.task]
    passage: Indices = start + (tokens.start - start) // _PASSAGE_LENGTH
    return passage


def _marked_elsewhere(tokens: Tokens, first: Indices, stop: Indices, vote: Floats) -> Floats:
    """For each run of tokens, the summed log odds that its words lie in a span in other passages."""
    edges = sum_by(first, vote, len(tokens.word)) - sum_by(stop, vote, len(tokens.word))
    odds = Trait.of(tokens.plain_word, _passages(tokens)).log_odds(edges.cumsum().clip(0, 1))
    running = np.concatenate([[0], odds.cumsum()])
    summed: Floats = running[stop] - running[first]
    return summed


def _logistic_slopes(features: Floats, target: Floats) -> Floats:
    """Ridge logistic regression on targets between 0 and 1, which scikit-learn's does not take."""
    design = np.column_stack([features, np.ones(len(target))])
    coefficients = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        predicted = sigmoid(design @ coefficients)
        curvature = (design.T * (predicted * (1 - predicted))) @ design + _RIDGE * np.eye(len(coefficients))
        coefficients += np.linalg.solve(curvature, design.T @ (target - predicted) - _RIDGE * coefficients)
    return coefficients[:-1]

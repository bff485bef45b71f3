"""The labels of each candidate span, voted among those who drew it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from crowd_consensus.arrays import Floats, Indices, Mask
from crowd_consensus.groups import distinct, expand, paired, sum_by
from crowd_consensus.structured.spans.candidates import Candidates
from crowd_consensus.structured.spans.wording import Trait, Wording

_ROUNDS = 3
"""Few, because later rounds mostly confirm the mistakes that annotators share."""
_PRIOR_SPANS = 10.0
"""Each annotator starts with this many spans of every label, confused as the whole crowd confuses them."""
_UNSEEN_CONFUSION = 0.1
"""The crowd starts with one right use of each label, and this much of every confusion."""
_PHRASE_PRIOR = 1.0
_CONTEXT_PRIOR = 5.0
"""The number of spans with the project's usual labels that a phrase, and a word near it, start with."""
_CONTEXT_WEIGHT = 0.5
"""The words in and around a span largely repeat one another's evidence."""
_COMMON_LABELS = 8
"""A span that only some drew may also take one of this many commonest labels, if the evidence is for it."""


class Labelling(NamedTuple):
    """Per candidate."""

    labels: list[tuple[str, ...]]
    confidence: Floats


def vote_labels(candidates: Candidates, wording: Wording, belief: Floats) -> Labelling:
    """Give each candidate as many labels as most who drew it did.

    A single label is the likeliest under Dawid and Skene's model, with the wording as its prior.
    Several labels are those with the most votes.
    """
    labels: list[tuple[str, ...]] = [()] * len(candidates)
    confidence = np.ones(len(candidates))
    if not any(candidates.marks.label_sets):
        return Labelling(labels, confidence)
    ballots = _Ballots.of(candidates)
    n_labels = _usual_number(candidates, ballots)[ballots.candidate]
    votes = np.bincount(ballots.option, candidates.draws.weight[ballots.draw], len(ballots.label))
    share = votes / candidates.vote[ballots.candidate]
    score = np.where(n_labels > 1, share, _posterior(candidates, ballots, wording, belief, share))
    ranked = np.lexsort((-score.round(9), ballots.candidate))
    chosen = np.sort(ranked[expand(np.bincount(ballots.candidate))[1] < n_labels])
    for candidate, label in zip(
        ballots.candidate[chosen].tolist(), ballots.label[chosen].tolist(), strict=True
    ):
        labels[candidate] += (ballots.names[label],)
    np.minimum.at(confidence, ballots.candidate[chosen], score[chosen])
    return Labelling(labels, confidence)


@dataclass(frozen=True)
class _Ballots:
    """An option is a label that a candidate may take. A ballot is one draw's vote for an option."""

    names: list[str]
    candidate: Indices
    label: Indices
    """(n_options,), like `candidate`, by which they are sorted."""
    draw: Indices
    option: Indices
    """(n_ballots,), like `draw`."""

    @classmethod
    def of(cls, candidates: Candidates) -> Self:
        marks = candidates.marks
        names, members = np.unique(
            [name for names in marks.label_sets for name in names], return_inverse=True
        )
        sizes = np.array([len(names) for names in marks.label_sets])
        mark, place = expand(sizes[marks.label])
        draw, label = candidates.mark_draw[mark], members[(sizes.cumsum() - sizes)[marks.label[mark]] + place]
        once = distinct(draw, label)[0]
        draw, label = draw[once], label[once]
        candidate = candidates.draws.candidate[draw]
        common = np.argsort(-np.bincount(label), kind="stable")[:_COMMON_LABELS]
        doubtful = np.unique(candidate[(candidates.n_drawn < candidates.n_answers)[candidate]])
        candidate = np.concatenate([candidate, np.repeat(doubtful, len(common))])
        label = np.concatenate([label, np.tile(common, len(doubtful))])
        sample, option = distinct(candidate, label)
        return cls(names.tolist(), candidate[sample], label[sample], draw, option[: len(draw)])

    def normalized(self, values: Floats) -> Floats:
        """Scale (n_options,) values to sum to 1 for each candidate."""
        return values / np.bincount(self.candidate, values)[self.candidate]


def _usual_number(candidates: Candidates, ballots: _Ballots) -> Indices:
    """(n_candidates,) the weighted median number of labels, among those who gave any."""
    given = np.bincount(ballots.draw, minlength=len(candidates.draws.weight))
    weight = candidates.draws.weight
    half = candidates.total(weight * (given > 0)) / 2
    number = np.ones(len(candidates), np.intp)
    for fewer in range(1, given.max()):
        number += candidates.total(weight * (given > fewer)) > half + 1e-9
    return number


def _posterior(
    candidates: Candidates, ballots: _Ballots, wording: Wording, belief: Floats, share: Floats
) -> Floats:
    """(n_options,) the probability that each is its candidate's label."""
    confusions = _Confusions.of(candidates, ballots)
    passage = wording.passage[ballots.candidate]
    phrase, *context = (
        Trait.of(paired(trait.value[ballots.candidate], ballots.label), passage)
        for trait in (wording.phrase, *wording.context)
    )
    posterior = ballots.normalized(share**2)
    for _ in range(_ROUNDS):
        mass = posterior * belief[ballots.candidate]
        usual = ((np.bincount(ballots.label, mass) + 1) / (mass.sum() + len(ballots.names)))[ballots.label]
        log_odds = confusions.log_likelihood(mass) + np.log(phrase.elsewhere(mass) + _PHRASE_PRIOR * usual)
        log_odds += _CONTEXT_WEIGHT * sum(
            np.log(trait.elsewhere(mass) / usual + _CONTEXT_PRIOR) for trait in context
        )
        best = np.full(len(candidates), -np.inf)
        np.maximum.at(best, ballots.candidate, log_odds)
        posterior = ballots.normalized(np.exp(log_odds - best[ballots.candidate]))
    return posterior


class _Confusions(NamedTuple):
    """Each ballot against each option of its candidate. Only cells that occur are held."""

    option: Indices
    is_same: Mask
    evidence: Floats
    true: Indices
    true_given: Indices
    annotator_true: Indices
    annotator_true_given: Indices

    @classmethod
    def of(cls, candidates: Candidates, ballots: _Ballots) -> Self:
        n_options = np.bincount(ballots.candidate)
        candidate = ballots.candidate[ballots.option]
        ballot, place = expand(n_options[candidate])
        option = (n_options.cumsum() - n_options)[candidate[ballot]] + place
        true, given = ballots.label[option], ballots.label[ballots.option[ballot]]
        draw = ballots.draw[ballot]
        annotator = candidates.draws.annotator[draw]
        evidence = candidates.draws.evidence[draw] / np.bincount(ballots.draw)[draw]
        true_given, annotator_true = paired(true, given), paired(annotator, true)
        cells = (true, true_given, annotator_true, paired(annotator_true, given))
        return cls(option, true == given, evidence, *cells)

    def log_likelihood(self, mass: Floats) -> Floats:
        """(n_options,) of the ballots if the option is true, given the belief in each option."""
        weight = mass[self.option] * self.evidence

        def count(cell: Indices) -> Floats:
            return sum_by(cell, weight)[cell]

        crowd = (count(self.true_given) + np.where(self.is_same, 1, _UNSEEN_CONFUSION)) / (
            count(self.true) + 1
        )
        own = (count(self.annotator_true_given) + _PRIOR_SPANS * crowd) / (
            count(self.annotator_true) + _PRIOR_SPANS
        )
        return sum_by(self.option, self.evidence * np.log(own))

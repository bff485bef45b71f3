"""Fuse near-copies of a text: line them up, vote on each word, and vote on how it is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Self

import numpy as np

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.groups import best_of_each, expand, numbered, paired, sum_by
from crowd_consensus.structured.kind import ROUNDING, Panel
from crowd_consensus.structured.text.alignment import Words, align
from crowd_consensus.structured.text.wording import Text, Wording, style, written

_RELATED = 1 / 3
"""If no other answer is this like the central one, mixing their words would make nonsense."""
_SKILL = 0.8
_CENTRALITY = 2
"""A vote is the annotator's weight, and the answer's similarity to the others, each to these powers."""
_REPUTATION = 2.0
"""The weight of a word's reputation beside its votes, which sum to 1."""
_PRIOR_USES = 10.0
"""Every word starts with this many uses by annotators of average skill."""
_LENGTH_CREDIT = 0.05
"""Added to reputation per log of a word's length: people slip into short words, seldom out of them."""
_MOST_REPUTATION = 0.4
"""Under a half, so that reputation never overturns a word that all wrote."""
_PASSES = 2
"""The second lines the answers up with the first one's outcome, which holds what the first guide left out."""
_SAME_STYLE = 2
"""A vote on case and punctuation grows with its style's share to this power, so that styles seldom mix."""
_OTHER_NEIGHBOUR = 0.1
"""What a vote on case and punctuation is worth from someone who has another word beside this one."""


def fuse_words(panels: Sequence[Panel[Text]], wordings: Sequence[Sequence[Wording]]) -> list[Text]:
    """One text per panel, made of words as someone wrote them. `wordings` are those of its answers."""
    tasks = [[wording.words for wording in answers] for answers in wordings]
    if not any(chain(*tasks)):
        return [()] * len(tasks)
    words = _Words.of(panels, tasks)
    central = [int((np.sqrt(panel.similarities) @ panel.weight).round(9).argmax()) for panel in panels]
    guides: Sequence[Words] = [answers[row] for answers, row in zip(tasks, central, strict=True)]
    for _ in range(_PASSES):
        slot = align(guides, tasks)
        winners = words.vote(slot)
        guides = words.by_task([words.vocabulary[word] for word in words.word[winners].tolist()], winners)
    forms = list(chain.from_iterable(wording.forms for answers in wordings for wording in answers))
    fused = words.by_task(words.vote_forms(slot, winners, forms), winners)
    return [
        written(task_forms) if _can_be_voted_on(panel, row) else panel.answers[row]
        for panel, row, task_forms in zip(panels, central, fused, strict=True)
    ]


def _can_be_voted_on(panel: Panel[Text], central: int) -> bool:
    """Not if the answers have little in common, or are two of equal weight, which tie on every word."""
    is_tied = len(panel.answers) == 2 and abs(panel.weight[0] - panel.weight[1]) < ROUNDING
    return not is_tied and int((panel.similarities[central] > _RELATED).sum()) > 1


@dataclass(frozen=True)
class _Words:
    """Every word of every answer, in order."""

    vocabulary: list[str]
    word: Indices
    answer: Indices
    task: Indices
    weight: Floats
    form_weight: Floats
    reputation: Floats
    n_tasks: int

    @classmethod
    def of(cls, panels: Sequence[Panel[Text]], tasks: Sequence[Sequence[Words]]) -> Self:
        vocabulary, word = numbered(chain.from_iterable(chain(*tasks)))
        answer = expand(np.array([len(words) for words in chain(*tasks)]))[0]
        n_answers = np.array([len(answers) for answers in tasks])
        answer_task = expand(n_answers)[0]
        task = answer_task[answer]
        skill = np.concatenate([panel.weight for panel in panels])
        centrality = np.concatenate([panel.similarities @ panel.weight for panel in panels])
        weight = skill**_SKILL * centrality**_CENTRALITY
        weight /= sum_by(answer_task, weight)[answer_task]
        styles = paired(answer_task, numbered(style(text) for panel in panels for text in panel.answers)[1])
        form_weight = weight * sum_by(styles, weight)[styles] ** _SAME_STYLE
        reputation = _reputation(vocabulary, word, task, (skill * n_answers[answer_task])[answer])
        return cls(
            vocabulary, word, answer, task, weight[answer], form_weight[answer], reputation, len(tasks)
        )

    def vote(self, slot: Indices) -> Indices:
        """For each slot where a word beats "no word", the position of one use of that word."""
        _, sample, option = np.unique(
            slot * len(self.vocabulary) + self.word, return_index=True, return_inverse=True
        )
        score = sum_by(option, self.weight) + self.reputation[sample]
        best = best_of_each(slot[sample], score)
        silence = 1 - sum_by(slot, self.weight)[slot[sample[best]]]
        winners: Indices = sample[best[score[best] > silence]]
        return winners

    def vote_forms(self, slot: Indices, winners: Indices, forms: Sequence[str]) -> list[str]:
        """How to write each winner. Those who have the same words around it are heard first."""
        rank = np.full(slot.max() + 1, -1)
        rank[slot[winners]] = np.arange(len(winners))
        rank = rank[slot]
        rank[self.word != np.append(self.word[winners], -1)[rank]] = -1
        weight = self.form_weight * _OTHER_NEIGHBOUR ** self._other_neighbours(rank, winners)
        voters = np.flatnonzero(rank >= 0)
        spellings, form = numbered(map(forms.__getitem__, voters.tolist()))
        options, option = np.unique(rank[voters] * len(spellings) + form, return_inverse=True)
        votes = sum_by(option, weight[voters])
        chosen = options[best_of_each(options // len(spellings), votes)] % len(spellings)
        return [spellings[index] for index in chosen.tolist()]

    def by_task(self, values: list[str], winners: Indices) -> list[list[str]]:
        """Deal out values that are aligned with the winners."""
        bounds = np.searchsorted(self.task[winners], np.arange(self.n_tasks + 1))
        return [values[start:stop] for start, stop in pairwise(bounds.tolist())]

    def _other_neighbours(self, rank: Indices, winners: Indices) -> Indices:
        """1 if the word before each is not that of the consensus, plus 2 if the word after it is not.

        `rank` gives each word's position among the winners, or -1. The next word decides the punctuation.
        """
        answer_breaks = np.diff(self.answer, prepend=-1, append=-1) != 0
        task_breaks = np.diff(self.task[winners], prepend=-1, append=-1) != 0
        follows = ~answer_breaks & (np.diff(np.where(rank < 0, -2, rank), prepend=-2, append=-2) == 1)
        fits_before = follows[:-1] | (answer_breaks[:-1] & task_breaks[rank])
        fits_after = follows[1:] | (answer_breaks[1:] & task_breaks[rank + 1])
        others: Indices = ~fits_before + 2 * ~fits_after
        return others


def _reputation(vocabulary: list[str], word: Indices, task: Indices, relative_skill: Floats) -> Floats:
    """For each use of a word, a credit for the mean skill of those who use it in other tasks.

    Misspellings and mishearings are mostly written by the weaker annotators, even where they are many.
    """
    local = paired(task, word)
    skill, uses = (
        sum_by(word, amount)[word] - sum_by(local, amount)[local] + _PRIOR_USES
        for amount in (relative_skill, np.ones(len(word)))
    )
    log_length = np.log1p(list(map(len, vocabulary)))[word]
    reputation: Floats = _REPUTATION * np.log(skill / uses) + _LENGTH_CREDIT * (
        log_length - log_length.mean()
    )
    return reputation.clip(-_MOST_REPUTATION, _MOST_REPUTATION)

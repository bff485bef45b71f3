"""The consensus of each task, before annotators and tasks are judged."""

from collections.abc import Sequence
from typing import Generic, NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.result import Answer, Support
from crowd_consensus.structured.crowd import Crowd
from crowd_consensus.structured.kind import ROUNDING, FusibleKind, Panel

_TIE = 1e-9


class Outcome(NamedTuple, Generic[Answer]):
    """What became of one task."""

    answer: Answer
    similarity: Floats
    """(n,) of each given answer to the consensus."""
    supports: Sequence[Support] | None = None
    """None unless fusion supplied them. Rows are positions in the panel."""
    is_tied: bool = False


def select(crowd: Crowd[Answer], merit: Floats) -> list[Outcome[Answer]]:
    """On each task, the answer with the highest (n_answers,) merit. Of equals, the first annotator's."""
    starts = crowd.votes.bounds[:-1]
    is_best = merit >= np.maximum.reduceat(merit, starts)[crowd.votes.task] - _TIE
    first_best = np.minimum.reduceat(np.where(is_best, np.arange(len(merit)), len(merit)), starts)
    picks = (first_best - starts).tolist()
    rows = [matrix[pick] for matrix, pick in zip(crowd.matrices, picks, strict=True)]
    is_tied = crowd.votes.sum_by_task(is_best & (np.concatenate(rows) < 1 - ROUNDING)) > 0
    return [
        Outcome(answers[pick], row, is_tied=tied)
        for answers, pick, row, tied in zip(crowd.answers, picks, rows, is_tied.tolist(), strict=True)
    ]


def fuse(
    crowd: Crowd[Answer],
    kind: FusibleKind[Answer],
    panels: Sequence[Panel[Answer]],
    selected: Sequence[Outcome[Answer]],
) -> list[Outcome[Answer]]:
    """Fuse the answers of each task, unless they are unanimous."""
    outcomes = list(selected)
    tasks = np.flatnonzero(~crowd.unanimous).tolist()
    if not tasks:
        return outcomes
    fused = kind.fuse(panels, crowd.votes.n_annotators)
    similarities = kind.similarities_to_by_task(
        [fused[task].answer for task in tasks], [crowd.answers[task] for task in tasks]
    )
    for task, similarity in zip(tasks, similarities, strict=True):
        # Fusion breaks no tie by taking the side of one of the tied answers.
        is_tied = selected[task].is_tied and similarity.max() >= 1 - ROUNDING
        outcomes[task] = Outcome(fused[task].answer, similarity, fused[task].supports or None, is_tied)
    return outcomes


def adjudicate(crowd: Crowd[Answer], outcomes: Sequence[Outcome[Answer]]) -> list[Outcome[Answer]]:
    """Replace the consensus by gold wherever there is some."""
    return [
        Outcome(crowd.gold[task], crowd.gold_similarity[crowd.slices[task]])
        if task in crowd.gold
        else outcome
        for task, outcome in enumerate(outcomes)
    ]

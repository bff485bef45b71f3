"""What all simulated crowds of structured answers share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic

import numpy as np

from crowd_consensus.result import Answer
from crowd_consensus.structured.kind import Kind

CARELESSNESS = (0.25, 0.1, 0.4, 0.15, 0.9, 0.2, 0.1, 0.3)
"""By annotator, from 0 for no mistakes to 1 for hardly better than guessing. It is in no order,
because ties go to the first annotator."""


@dataclass(frozen=True)
class SimulatedCrowd(Generic[Answer]):
    kind: Kind[Answer]
    task: Sequence[int]
    annotator: Sequence[int]
    answer: Sequence[Answer]
    truth: Mapping[int, Answer]
    texts: Mapping[int, str] | None = None


def simulate(
    kind: Kind[Answer],
    draw_truth: Callable[[np.random.Generator], Answer],
    draw_answer: Callable[[np.random.Generator, Answer, float], Answer],
    n_tasks: int,
    seed: int,
    overlap: int = 5,
) -> SimulatedCrowd[Answer]:
    """Give each task to `overlap` annotators. `draw_answer` gets the truth and their carelessness."""
    random = np.random.default_rng(seed)
    truth = {task: draw_truth(random) for task in range(n_tasks)}
    task = [each for each in truth for _ in range(overlap)]
    annotator = [int(who) for _ in truth for who in random.permutation(len(CARELESSNESS))[:overlap]]
    answer = [
        draw_answer(random, truth[each], CARELESSNESS[who]) for each, who in zip(task, annotator, strict=True)
    ]
    return SimulatedCrowd(kind, task, annotator, answer, truth)

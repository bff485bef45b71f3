"""Annotators' skill from similarities alone: 0 for unrelated answers, 1 for this project's best."""

from typing import Any, NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.crowd import Crowd


class Skills(NamedTuple):
    mean: Floats
    """(n_annotators,)"""
    sd: Floats


def estimate_skills(crowd: Crowd[Any], weight: Floats) -> Skills:
    votes = crowd.votes
    colleagues = np.maximum(1 - crowd.seat_total(weight), 1e-12)
    count = crowd.evidence * (votes.overlap[votes.task] > 1)
    seen = crowd.similarity.between(crowd.seat) @ weight / colleagues - crowd.chance
    level = max(seen @ count / max(count.sum(), 1), 1e-3)
    tasks = votes.sum_by_annotator(count) + 1
    skill = (votes.sum_by_annotator(seen * count) / level + 1) / tasks
    return Skills(np.minimum(skill / max(np.quantile(skill, 0.9), 1e-3), 1), 0.3 / np.sqrt(tasks))

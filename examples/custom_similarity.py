"""Aggregate any kind of answer by giving a similarity. Here people pin landmarks on a map."""

import math

from crowd_consensus.structured import Medoid

Position = tuple[float, float]


def nearness(first: Position, second: Position) -> float:
    """1 for the same spot, and near 0 from a few hundred metres apart."""
    return math.exp(-math.dist(first, second) / 100)


pins = [
    ("fountain", "a", (10, 20)),
    ("fountain", "b", (14, 22)),
    ("fountain", "c", (250, 90)),
    ("tower", "a", (500, 400)),
    ("tower", "b", (495, 410)),
    ("tower", "c", (380, 120)),
    # With two answers there is no majority, so the other tasks decide whom to trust.
    ("gate", "b", (900, 50)),
    ("gate", "c", (700, 300)),
]
task, annotator, answer = zip(*pins, strict=True)
result = Medoid(kind=nearness).fit(task, annotator, answer).result_

for landmark, position, confidence in zip(result.tasks, result.answers, result.confidence, strict=True):
    print(f"{landmark}: {position}, confidence {confidence:.2f}")
for each in result.annotators:
    print(f"annotator {each.annotator}: skill {each.skill:.2f}, {each.status}")

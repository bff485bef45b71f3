"""Simulated entities: annotators miss, stretch, mislabel and invent spans in made-up texts."""

from dataclasses import replace

import numpy as np

from crowd_consensus.simulation.structured import SimulatedCrowd, simulate
from crowd_consensus.simulation.text import made_up_word
from crowd_consensus.structured.kind import Region, Regions
from crowd_consensus.structured.spans import Span, SpanKind

LABELS = ("person", "place", "company")
STRETCH = 8
"""Words. Each such stretch of a text holds at most one outermost entity."""
WORD_WIDTH = 5
"""Characters, with the space. Words are equally long, so that spans can be drawn before their text."""


def entities(
    n_tasks: int, seed: int, n_words: int = 64, nested: bool = False
) -> SimulatedCrowd[Regions[Span]]:
    """The texts are random, so only the votes tell where the entities are."""

    def draw_truth(random: np.random.Generator) -> Regions[Span]:
        return tuple(
            region for start in range(0, n_words, STRETCH) for region in _entity(random, start, nested)
        )

    def draw_answer(random: np.random.Generator, truth: Regions[Span], carelessness: float) -> Regions[Span]:
        found = [
            _blur(random, region, carelessness) for region in truth if random.random() > 0.7 * carelessness
        ]
        for start in range(STRETCH - 1, n_words, STRETCH):
            if random.random() < 0.3 * carelessness:
                found.append(Region(_words(start, start + 1), (_label(random),)))
        return tuple(found)

    crowd = simulate(SpanKind(), draw_truth, draw_answer, n_tasks, seed)
    random = np.random.default_rng([seed, 1])
    texts = {task: " ".join(_word(random) for _ in range(n_words)) for task in crowd.truth}
    return replace(crowd, texts=texts)


def nested_entities(n_tasks: int, seed: int) -> SimulatedCrowd[Regions[Span]]:
    """Companies that are named after a place hold that place as a span of its own."""
    return entities(n_tasks, seed, nested=True)


def _entity(random: np.random.Generator, start: int, nested: bool) -> Regions[Span]:
    if random.random() < 0.3:
        return ()
    first, length, label = start + int(random.integers(1, 4)), int(random.integers(1, 4)), _label(random)
    entity = Region(_words(first, first + length), (label,))
    if nested and label == "company" and length > 1:
        return Region(_words(first, first + 1), ("place",)), entity
    return (entity,)


def _blur(random: np.random.Generator, region: Region[Span], carelessness: float) -> Region[Span]:
    start, end = region.geometry
    start -= WORD_WIDTH * int(random.random() < 0.3 * carelessness)
    end += WORD_WIDTH * int(random.random() < 0.3 * carelessness)
    return Region(
        Span(start, end), (_label(random),) if random.random() < 0.6 * carelessness else region.labels
    )


def _words(first: int, stop: int) -> Span:
    return Span(first * WORD_WIDTH, stop * WORD_WIDTH - 1)


def _label(random: np.random.Generator) -> str:
    return LABELS[random.integers(len(LABELS))]


def _word(random: np.random.Generator) -> str:
    return (2 * made_up_word(random))[: WORD_WIDTH - 1]

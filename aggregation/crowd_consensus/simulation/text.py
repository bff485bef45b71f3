"""Simulated transcripts: annotators mishear, drop and add words, and some do not punctuate."""

import numpy as np

from crowd_consensus.simulation.structured import SimulatedCrowd, simulate
from crowd_consensus.structured.text import Text, TextKind

SYLLABLES = ("ba", "de", "fi", "go", "ku", "la", "me", "ni", "po", "ru", "sa", "te")


def transcripts(n_tasks: int, seed: int, n_sentences: int = 2) -> SimulatedCrowd[Text]:
    def dictate(random: np.random.Generator) -> Text:
        return (" ".join(_sentence(random) for _ in range(n_sentences)),)

    return simulate(TextKind(), dictate, _transcribe, n_tasks, seed)


def made_up_word(random: np.random.Generator) -> str:
    return "".join(SYLLABLES[index] for index in random.integers(len(SYLLABLES), size=random.integers(1, 4)))


def _sentence(random: np.random.Generator) -> str:
    return " ".join(made_up_word(random) for _ in range(random.integers(6, 14))).capitalize() + "."


def _transcribe(random: np.random.Generator, truth: Text, carelessness: float) -> Text:
    words = []
    for word in truth[0].split():
        slip = random.random() / max(carelessness, 1e-9)
        if slip < 0.3:
            words.append(made_up_word(random))
        elif slip < 0.35:
            words += [word, made_up_word(random)]
        elif slip > 0.5:
            words.append(word)
    text = " ".join(words)
    return (text.lower().replace(".", "") if random.random() < carelessness else text,)

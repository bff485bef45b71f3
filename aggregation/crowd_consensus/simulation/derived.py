"""Simulated teams who tick labels, pick paths, rate and give numbers. Everybody answers every task."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from crowd_consensus.arrays import Floats, Mask

_LABEL_FREQUENCIES = 0.5 / np.arange(1, 9)
_BRANCHES, _DEPTH = 3, 3
_RATING_CUTS = (-1.2, -0.4, 0.4, 1.2)


class Team(NamedTuple):
    """Task ids are positions in `truth`, and annotator ids are positions in `carelessness`."""

    task: list[int]
    annotator: list[int]
    answer: list[Any]
    truth: list[Any]


def label_sets(carelessness: Sequence[float], n_tasks: int, seed: int) -> Team:
    """Eight labels, some rare. A careless look at a box ticks it as often as the label applies."""
    random, careless = np.random.default_rng(seed), _column(carelessness)[..., None]
    shape = (len(carelessness), n_tasks, len(_LABEL_FREQUENCIES))
    truth = random.random(shape[1:]) < _LABEL_FREQUENCIES
    ticked = np.where(random.random(shape) < careless, random.random(shape) < _LABEL_FREQUENCIES, truth)

    def as_labels(boxes: Mask) -> tuple[str, ...]:
        return tuple(f"label {box}" for box in np.flatnonzero(boxes))

    return _team(ticked, truth, as_labels)


def paths(carelessness: Sequence[float], n_tasks: int, seed: int) -> Team:
    """One path of three steps. A careless annotator guesses from some step down."""
    random, careless = np.random.default_rng(seed), _column(carelessness)[..., None]
    shape = (len(carelessness), n_tasks, _DEPTH)
    truth = random.integers(_BRANCHES, size=shape[1:])
    is_guessed = random.random((*shape[:2], 1)) < careless ** np.linspace(1.5, 1, _DEPTH)
    picked = np.where(is_guessed, random.integers(_BRANCHES, size=shape), truth)
    return _team(picked, truth, lambda steps: (tuple("abc"[step] for step in steps),))


def ratings(carelessness: Sequence[float], n_tasks: int, seed: int) -> Team:
    """From 1 to 5 stars: an impression of the task, which carelessness mixes with noise."""
    random, careless = np.random.default_rng(seed), _column(carelessness)
    quality, noise = random.normal(size=n_tasks), random.normal(size=(len(carelessness), n_tasks))
    impression = np.sqrt(1 - careless**1.5) * quality + careless**0.75 * noise
    return _team(np.digitize(impression, _RATING_CUTS) + 1, np.digitize(quality, _RATING_CUTS) + 1, int)


def estimates(carelessness: Sequence[float], n_tasks: int, seed: int) -> Team:
    """Numbers around 50, with a bias per annotator and noise. One answer in 50 is ten times too large."""
    random, careless = np.random.default_rng(seed), _column(carelessness)
    shape = (len(carelessness), n_tasks)
    truth = random.normal(size=n_tasks)
    seen = np.sqrt(1 - careless**1.5) * truth + careless**0.75 * random.normal(size=shape)
    seen += random.normal(0, 0.1, (len(carelessness), 1))
    return _team((50 + 15 * seen) * np.where(random.random(shape) < 0.02, 10, 1), 50 + 15 * truth, float)


def readings(carelessness: Sequence[float], n_tasks: int, seed: int) -> Team:
    """Whole numbers copied from a page. Four careless copies in five are off by a digit."""
    random, careless = np.random.default_rng(seed), _column(carelessness)
    shape = (len(carelessness), n_tasks)
    truth = random.integers(1000, 9000, n_tasks)
    slip = (
        random.choice([-1, 1], shape) * random.integers(1, 10, shape) * 10 ** random.integers(3, size=shape)
    )
    return _team(truth + slip * (random.random(shape) < 0.8 * careless), truth, float)


def _column(carelessness: Sequence[float]) -> Floats:
    """From 0 for no mistakes to 1 for guessing."""
    return np.array(carelessness, float)[:, None]


def _team(answers: Any, truth: Any, convert: Callable[[Any], Any]) -> Team:
    """`answers` has a row per annotator and a column per task."""
    annotator, task = np.indices(answers.shape[:2]).reshape(2, -1).tolist()
    return Team(task, annotator, [convert(each) for row in answers for each in row], [*map(convert, truth)])

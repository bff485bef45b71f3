"""Simulated annotators who pick one class per task, and features for those tasks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from crowd_consensus.arrays import Floats, Indices

_WORDS_PER_TEXT = 20
_COMMON_WORDS = 5000
_WORDS_PER_THEME = 12


class ClassCrowd(NamedTuple):
    """Tasks, annotators and classes are numbered from 0. `fit` takes the first three fields."""

    task: Indices
    annotator: Indices
    label: Indices
    truth: Indices
    """(n_tasks,)"""
    topic: Indices
    """(n_tasks,)"""


def crowd(
    accuracy: ArrayLike,
    n_tasks: int,
    *,
    n_classes: int = 2,
    skew: float = 1.0,
    overlap: int | None = None,
    seed: int = 0,
) -> ClassCrowd:
    """Annotators who err independently, and evenly over the wrong classes.

    `accuracy` is (n_annotators,), or (n_annotators, n_topics) for specialists. Each class is `skew` times as
    frequent as the one before it. A task gets `overlap` different annotators, or all of them.
    """
    random = np.random.default_rng(seed)
    by_topic = np.atleast_2d(np.transpose(accuracy))
    n_topics, n_annotators = by_topic.shape
    shares = skew ** np.arange(n_classes)
    truth = random.choice(n_classes, n_tasks, p=shares / shares.sum())
    topic = random.integers(n_topics, size=n_tasks)

    seats = _draw_seats(random, n_tasks, n_annotators, overlap or n_annotators)
    task, annotator = np.arange(n_tasks).repeat(seats.shape[1]), seats.ravel()
    wrong = (truth[task] + random.integers(1, n_classes, len(task))) % n_classes
    label = np.where(random.random(len(task)) < by_topic[topic[task], annotator], truth[task], wrong)
    return ClassCrowd(task, annotator, label, truth, topic)


def flood(base: ClassCrowd, skill: Floats, *, seed: int = 0) -> ClassCrowd:
    """Add annotators who answer every task: rightly with probability `skill`, else by a biased guess."""
    random = np.random.default_rng(seed)
    n_tasks, n_classes = len(base.truth), max(base.label.max(), base.truth.max()) + 1
    labels = [base.label]
    for knows in skill:
        guesses = random.choice(n_classes, n_tasks, p=random.dirichlet(np.full(n_classes, 4)))
        labels.append(np.where(random.random(n_tasks) < knows, base.truth, guesses))
    newcomers = base.annotator.max() + 1 + np.arange(len(skill))
    return base._replace(
        task=np.append(base.task, np.tile(np.arange(n_tasks), len(skill))),
        annotator=np.append(base.annotator, newcomers.repeat(n_tasks)),
        label=np.concatenate(labels),
    )


def texts(base: ClassCrowd, *, clue: float = 0.1, seed: int = 0) -> dict[int, str]:
    """Made-up words, of which a share `clue` belong to the task's class and a third to its topic."""
    random = np.random.default_rng(seed)
    shape = (len(base.truth), _WORDS_PER_TEXT)
    n_classes, n_topics = base.truth.max() + 1, base.topic.max() + 1
    kind, member = random.random(shape), random.integers(_WORDS_PER_THEME, size=shape)
    themes = [
        _COMMON_WORDS + _WORDS_PER_THEME * theme[:, None] for theme in (base.truth, n_classes + base.topic)
    ]
    words = np.select([kind < clue, kind > 2 / 3], [theme + member for theme in themes], -1)
    # Common words follow Zipf's law.
    words = np.where(words < 0, (_COMMON_WORDS ** random.random(shape)).astype(int) - 1, words)
    letters = str.maketrans("0123456789", "abcdefghij")
    size = _COMMON_WORDS + _WORDS_PER_THEME * (n_classes + n_topics)
    spelling = np.array([f"w{word}".translate(letters) for word in range(size)], object)
    return {task: " ".join(row) for task, row in enumerate(spelling[words].tolist())}


def vectors(base: ClassCrowd, *, clue: float = 1.0, n_dimensions: int = 10, seed: int = 0) -> Floats:
    """(n_tasks, n_dimensions): unit noise around a centre per topic, shifted by `clue` per class."""
    random = np.random.default_rng(seed)
    centres, shifts = (random.normal(size=(ids.max() + 1, n_dimensions)) for ids in (base.topic, base.truth))
    noise = random.normal(size=(len(base.truth), n_dimensions))
    return np.asarray(2 * centres[base.topic] + clue * shifts[base.truth] + noise)


def _draw_seats(random: np.random.Generator, n_tasks: int, n_annotators: int, overlap: int) -> Indices:
    """(n_tasks, overlap) annotators without repeats, by Floyd's sampling on all tasks at once."""
    seats = np.empty((n_tasks, overlap), np.intp)
    for seat, highest in enumerate(range(n_annotators - overlap, n_annotators)):
        drawn = random.integers(highest + 1, size=n_tasks)
        seats[:, seat] = np.where((seats[:, :seat] == drawn[:, None]).any(axis=1), highest, drawn)
    return seats

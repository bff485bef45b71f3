"""What the fusion of shapes learns from a crowd, and its fast paths beside naive ones."""

import numpy as np
import pytest

from crowd_consensus.simulation import shapes
from crowd_consensus.structured import Auto, PlainMedoid
from crowd_consensus.structured.kind import Region
from crowd_consensus.structured.shapes.boxes import Box, BoxKind
from crowd_consensus.structured.shapes.points import Point, PointKind


def fit(kind, tasks, **options):
    """Each task lists the answers of annotators 0, 1, ..."""
    rows = [
        (task, who, tuple(answer)) for task, answers in enumerate(tasks) for who, answer in enumerate(answers)
    ]
    return Auto(kind=kind).fit(*zip(*rows, strict=True), **options).result_


def square(random, x, label="cat", margin=0.0):
    left, top, right, bottom = random.normal([x - margin, -margin, x + 50 + margin, 50 + margin], 1).tolist()
    return Region(Box(left, top, right - left, bottom - top), (label,))


def row_of_squares(random, start=0, **options):
    return [square(random, start + x, **options) for x in range(0, 500, 100)]


@pytest.mark.parametrize(
    "name", ["boxes", "rotated_boxes", "ellipses", "points", "polygons", "paths", "masks", "ranges", "tracks"]
)
def test_the_default_beats_the_plain_medoid_on_a_simulated_crowd(name):
    crowd = getattr(shapes, name)(30, 0)
    kind = crowd.kind.adapted_to([crowd.answer[row : row + 5] for row in range(0, len(crowd.answer), 5)])
    truths = [[truth] for truth in crowd.truth.values()]
    fits = (
        method(kind=crowd.kind).fit(crowd.task, crowd.annotator, crowd.answer)
        for method in (Auto, PlainMedoid)
    )
    ours, plain = (np.mean(kind.similarities_to_by_task(each.result_.answers, truths)) for each in fits)
    assert ours > plain


def test_similarity_equals_that_of_a_naive_greedy_matching():
    def overlap(first, second):
        low, high = (
            np.maximum(first[:2], second[:2]),
            np.minimum(*(np.add(box[:2], box[2:4]) for box in (first, second))),
        )
        shared = np.maximum(high - low, 0).prod()
        return shared / (first.width * first.height + second.width * second.height - shared)

    random = np.random.default_rng(0)
    ours, theirs = ([Box(*random.uniform(10, 60, 4)) for _ in range(count)] for count in (40, 25))
    pairs, total = sorted((overlap(first, second), first, second) for first in ours for second in theirs), 0
    while pairs:
        gain, first, second = pairs.pop()
        total += gain
        pairs = [pair for pair in pairs if pair[1] != first and pair[2] != second]
    answers = [tuple(map(Region, boxes)) for boxes in (ours, theirs)]
    assert BoxKind().similarities(answers)[0, 1] == pytest.approx(2 * total / 65)


def test_a_lone_mark_is_kept_from_a_careful_annotator_and_dropped_from_one_who_invents():
    random = np.random.default_rng(0)

    def answers():
        lazy = [each for each in row_of_squares(random) if random.random() < 0.5]
        invented = [square(random, x) for x in (700, 800, 900)]
        return [row_of_squares(random), lazy, row_of_squares(random)[1:] + invented]

    result = fit(BoxKind(), [answers() for _ in range(30)])
    assert [len(answer) for answer in result.answers] == [5] * 30


def test_someone_who_marks_only_the_wrong_thing_is_outvoted():
    random = np.random.default_rng(0)
    (answer,) = fit(BoxKind(), [[[square(random, x)] for x in (0, 0, 500)]]).answers
    assert [round(region.geometry.x, -2) for region in answer] == [0]


def test_each_annotator_is_told_their_main_fault():
    random = np.random.default_rng(0)

    def answers(start):
        good, other, loose = (row_of_squares(random, start, margin=margin) for margin in (0, 0, 8))
        invented = [square(random, start + 700), square(random, start + 800)]
        return [good, other, good[:3], other + invented, row_of_squares(random, start, label="dog"), loose]

    result = fit(BoxKind(), [answers(1000 * task) for task in range(20)])
    assert [annotator.reason for annotator in result.annotators] == [
        "",
        "",
        "misses 40% of regions",
        "29% of their regions are not in the consensus",
        "gives 100% of regions another label",
        "loose boxes",
    ]


def test_a_habit_of_drawing_wide_is_corrected_where_nobody_else_drew():
    random = np.random.default_rng(0)
    tasks = [[row_of_squares(random, margin=margin) for margin in (0, 0, 0, 8)] for _ in range(30)]
    result = fit(BoxKind(), [*tasks, [[square(random, 0)], [], [], [square(random, 0, margin=8)]]])
    assert result.answers[-1][0].geometry.width == pytest.approx(50, abs=3)


def test_who_labels_well_decides_between_two_however_they_draw():
    random = np.random.default_rng(0)

    def answers():
        guessed = [square(random, x, random.choice(["cat", "dog", "bird"])) for x in range(0, 500, 100)]
        truth = str(random.choice(["cat", "dog", "bird"]))
        return [guessed, *(row_of_squares(random, label=truth, margin=margin) for margin in (0, 4))]

    last = [[square(random, 0, "cat")], [], [square(random, 0, "dog", margin=4)]]
    result = fit(BoxKind(), [*(answers() for _ in range(20)), last])
    assert [region.labels for region in result.answers[-1]] == [("dog",)]


def test_a_label_that_nobody_repeats_appears_once_even_if_people_disagree_where():
    random = np.random.default_rng(0)

    def nose(x):
        return [Region(Point(*random.normal(x, 1, 2)), ("nose",))]

    result = fit(PointKind(), [*([nose(0), nose(0)] for _ in range(10)), [nose(0), nose(90)]])
    assert len(result.answers[-1]) == 1


def test_a_box_that_several_accepted_as_suggested_stays_where_it_is():
    random = np.random.default_rng(0)
    accepted = square(random, 900)
    tasks = [[[accepted, *row_of_squares(random, margin=margin)] for margin in (0, 5)] for _ in range(10)]
    for answer in fit(BoxKind(), tasks).answers:
        assert max(answer).geometry == pytest.approx(accepted.geometry)


@pytest.mark.parametrize("name", ["boxes", "points", "polygons", "masks", "ranges"])
def test_empty_answers_and_answers_without_evidence_are_no_trouble(name):
    crowd = getattr(shapes, name)(1, 0)
    answer = crowd.truth[0]
    result = fit(
        crowd.kind, [[(), (), answer], [(), (), ()], [answer, answer, ()]], sample_weight=[1, 1, 0] * 3
    )
    assert [len(each) for each in result.answers[:2]] == [0, 0]
    assert crowd.kind.similarities([result.answers[2], answer]) == pytest.approx(1)


def test_tasks_with_one_answer_leave_the_others_as_they_were():
    crowd = shapes.boxes(20, 0, overlap=2)
    tasks = [crowd.answer[row : row + 2] for row in range(0, len(crowd.answer), 2)]
    singles = [[answer] for answer in shapes.boxes(40, 1).answer]
    without, together = (fit(crowd.kind, each).answers for each in (tasks, tasks + singles))
    assert list(map(len, together[:20])) == list(map(len, without))

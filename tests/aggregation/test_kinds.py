"""The properties that every kind of structured answer has, under every method."""

import pickle

import numpy as np
import pytest

from crowd_consensus import TaskStatus
from crowd_consensus.simulation.kinds import CROWDS
from crowd_consensus.structured import METHODS

SELECTING = ("plain-medoid", "exemplar", "medoid")


@pytest.fixture(scope="module", params=CROWDS)
def crowd(request):
    return CROWDS[request.param](12, 0)


@pytest.fixture(scope="module")
def kind(crowd):
    return crowd.kind.adapted_to([answers_to(crowd, task) for task in crowd.truth])


@pytest.fixture(scope="module")
def fused(crowd):
    return fit(crowd, "fuse")


def answers_to(crowd, task):
    return [answer for each, answer in zip(crowd.task, crowd.answer, strict=True) if each == task]


def fit(crowd, method, rows=None, **options):
    rows = range(len(crowd.task)) if rows is None else rows
    columns = ([column[row] for row in rows] for column in (crowd.task, crowd.annotator, crowd.answer))
    return METHODS[method](kind=crowd.kind).fit(*columns, crowd.texts, **options).result_


def test_similarity_is_symmetric_and_within_bounds_even_across_tasks(crowd, kind):
    answers = [*crowd.answer[:8], crowd.answer[0]]
    matrix = kind.similarities(answers)
    assert ((matrix >= 0) & (matrix <= 1 + 1e-9)).all()
    assert matrix == pytest.approx(matrix.T)
    assert [*matrix.diagonal(), matrix[0, -1]] == pytest.approx([1] * 10)
    assert kind.similarities(answers[::-1])[::-1, ::-1] == pytest.approx(matrix, abs=1e-3)


def test_shortcuts_agree_with_the_whole_matrix(crowd, kind):
    tasks = [answers_to(crowd, task) for task in list(crowd.truth)[:3]]
    matrices = kind.similarities_by_task(tasks)
    rows = kind.similarities_to_by_task([answers[1] for answers in tasks], tasks)
    for answers, matrix, row in zip(tasks, matrices, rows, strict=True):
        assert matrix == pytest.approx(kind.similarities(answers))
        assert row == pytest.approx(matrix[1], abs=1e-3)


def test_kinds_and_answers_can_be_sent_to_another_process(crowd, kind):
    sent_kind, sent_answers = pickle.loads(pickle.dumps((kind, crowd.answer[:3])))
    assert (sent_kind.similarities(sent_answers) == kind.similarities(crowd.answer[:3])).all()


def test_unanimous_and_single_answers_come_back_unchanged(crowd):
    single, unanimous = list(crowd.truth)[:2]
    rows = [row for row, task in enumerate(crowd.task) if task not in (single, unanimous)]
    given = [crowd.truth[single], *[crowd.truth[unanimous]] * 3]
    result = (
        METHODS["fuse"](kind=crowd.kind, disputed_below=0)
        .fit(
            [single, *[unanimous] * 3, *(crowd.task[row] for row in rows)],
            [0, 0, 1, 2, *(crowd.annotator[row] for row in rows)],
            [*given, *(crowd.answer[row] for row in rows)],
            crowd.texts,
        )
        .result_
    )
    assert list(result.answers[:2]) == given[:2]
    assert list(result.status[:2]) == [TaskStatus.SINGLE, TaskStatus.UNANIMOUS]
    assert (result.similarity[:4] == 1).all()


def test_the_order_of_rows_does_not_matter(crowd, fused):
    rows = np.random.default_rng(0).permutation(len(crowd.task))
    shuffled = fit(crowd, "fuse", rows)
    assert list(shuffled.answers) == list(fused.answers)
    assert shuffled.annotators == fused.annotators
    assert (shuffled.confidence == fused.confidence).all()
    assert (shuffled.weight == fused.weight[rows]).all()
    assert (shuffled.similarity == fused.similarity[rows]).all()
    for ours, theirs in zip(shuffled.supports or (), fused.supports or (), strict=True):
        moved = [[(rows[row], position) for row, position in support.drawn] for support in ours]
        assert moved == [list(support.drawn) for support in theirs]


@pytest.mark.parametrize("method", SELECTING)
def test_selection_returns_an_answer_that_was_given(crowd, method):
    result = fit(crowd, method)
    for task, consensus in zip(result.tasks, result.answers, strict=True):
        assert any(consensus is answer for answer in answers_to(crowd, task))


def test_results_are_valid(crowd, kind, fused):
    for values in (fused.confidence, fused.agreement, fused.weight, fused.similarity):
        assert ((values >= 0) & (values <= 1)).all()
    assert np.bincount(crowd.task, fused.weight) == pytest.approx(1)
    assert 0 < fused.alpha <= 1
    for annotator in fused.annotators:
        assert -1 <= annotator.interval[0] <= annotator.skill <= annotator.interval[1] <= 1
    for consensus in fused.answers:
        assert kind.similarities([consensus, consensus]) == pytest.approx(1)


def test_supports_point_at_regions_of_the_same_task(crowd):
    first = next(iter(crowd.truth))
    result = fit(crowd, "fuse", gold={first: crowd.truth[first]})
    assert result.answers[0] is crowd.truth[first]
    assert (result.status[0], result.confidence[0]) == (TaskStatus.ADJUDICATED, 1)
    for task, supports in enumerate(result.supports or ()):
        assert len(supports) == len(result.answers[task])
        for support in supports:
            assert 0 <= support.confidence <= 1
            for row, position in support.drawn:
                assert crowd.task[row] == result.tasks[task]
                assert position < len(crowd.answer[row])


def test_the_consensus_beats_the_average_answer(crowd, kind, fused):
    truths = [crowd.truth[task] for task in fused.tasks]
    tasks = [[ours, *answers_to(crowd, task)] for task, ours in zip(fused.tasks, fused.answers, strict=True)]
    scores = kind.similarities_to_by_task(truths, tasks)
    assert np.mean([row[0] for row in scores]) > np.mean([row[1:].mean() for row in scores])

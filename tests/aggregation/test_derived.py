"""What the aggregators of sets, paths, ratings and numbers all promise."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from crowd_consensus import DawidSkene, Hierarchy, MultipleChoice, Numeric, Ordinal
from crowd_consensus.classification import METHODS
from crowd_consensus.simulation import derived as simulated


def several_paths(carelessness, n_tasks, seed):
    def as_paths(labels):
        return tuple(sorted((f"group {int(label[-1]) % 3}", label) for label in labels))

    team = simulated.label_sets(carelessness, n_tasks, seed)
    return team._replace(answer=[*map(as_paths, team.answer)], truth=[*map(as_paths, team.truth)])


KINDS = {
    "label sets": (MultipleChoice, simulated.label_sets),
    "one path": (Hierarchy, simulated.paths),
    "several paths": (Hierarchy, several_paths),
    "ratings": (Ordinal, simulated.ratings),
    "estimates": (Numeric, simulated.estimates),
    "readings": (Numeric, simulated.readings),
}
each_kind = pytest.mark.parametrize(("method", "simulate"), KINDS.values(), ids=KINDS)


def error(answers, truth):
    """The mean distance for estimates, and otherwise the share of wrong answers."""
    if isinstance(truth[0], float) and not truth[0].is_integer():
        return np.abs(np.subtract(answers, truth)).mean()
    return np.mean([answer != right for answer, right in zip(answers, truth, strict=True)])


@each_kind
def test_a_careful_minority_wins_and_the_guesser_is_flagged(method, simulate):
    team = simulate([0.05, 0.1, 0.5, 0.5, 1.0], 150, seed=0)
    learned, counted = (method(classifier=name).fit(*team[:3]) for name in ("aefn", "majority"))
    assert error(learned.labels_, team.truth) < error(counted.labels_, team.truth)
    best, *_, guesser = learned.annotators_
    assert (best.status, guesser.status) == ("ok", "novice")
    assert guesser.reason
    assert guesser.interval[0] < guesser.skill < guesser.interval[1] < 0.5


@each_kind
def test_equal_annotators_are_not_flagged(method, simulate):
    for size in (2, 3, 5):
        fitted = method().fit(*simulate([0.4] * size, 40, seed=size)[:3])
        assert "novice" not in [each.status for each in fitted.annotators_]


@each_kind
def test_the_order_of_the_rows_does_not_matter(method, simulate):
    columns = simulate([0.1, 0.3, 0.6], 60, seed=1)[:3]
    order = np.random.default_rng(0).permutation(len(columns[0]))
    first = method().fit(*columns).result_
    second = method().fit(*([column[row] for row in order] for column in columns)).result_
    assert (first.answers, first.status, first.annotators) == (
        second.answers,
        second.status,
        second.annotators,
    )
    assert np.array_equal(first.weight[order], second.weight)
    assert np.array_equal(first.similarity[order], second.similarity)


@each_kind
def test_gold_is_the_consensus_and_tells_two_annotators_apart(method, simulate):
    team = simulate([0.05, 1.0], 120, seed=2)
    gold = dict(enumerate(team.truth[:60]))
    assert "novice" not in [each.status for each in method().fit(*team[:3]).annotators_]
    result = method().fit(*team[:3], gold=gold | {"unanswered": team.truth[0]}).result_
    assert result.answers[:60] == team.truth[:60]
    assert set(result.status[:60]) == {"adjudicated"}
    assert (result.confidence[:60] == 1).all()
    assert [each.status for each in result.annotators] == ["ok", "novice"]


@each_kind
def test_copies_of_one_suggestion_count_once(method, simulate):
    team = simulate([0.1, 0.1, 0.6], 60, seed=3)
    suggested = team.answer[120:]
    task, annotator = team.task + team.task[:60] * 3, team.annotator + [3] * 60 + [4] * 60 + [5] * 60
    columns = (task, annotator, team.answer + suggested * 3)
    shared = method().fit(*columns, sample_weight=[1] * 120 + [0.25] * 240)
    assert error(shared.labels_, team.truth) < error(method().fit(*columns).labels_, team.truth)


@each_kind
@pytest.mark.parametrize("classifier", METHODS)
def test_every_classifier_serves(method, simulate, classifier):
    team = simulate([0.05, 0.05, 0.05], 15, seed=4)
    assert error(method(classifier=classifier).fit(*team[:3]).labels_, team.truth) <= error(
        team.answer, team.truth * 3
    )


def test_a_classifier_may_be_an_estimator_and_is_left_unfitted():
    estimator = DawidSkene()
    fitted = clone(MultipleChoice(classifier=estimator)).fit([1, 1], ["a", "b"], [("x",), ("x",)])
    assert fitted.result_.method == "dawid-skene"
    assert not hasattr(fitted.classifier, "result_")
    with pytest.raises(ValueError, match=r"Unknown classifier 'best'.*majority"):
        Ordinal(classifier="best").fit([1], ["a"], [3])


def sorted_tuples(elements, max_size):
    return st.sets(elements, max_size=max_size).map(lambda found: tuple(sorted(found)))


PATH = st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map(tuple)
ANSWERS = {
    "label sets": (MultipleChoice, sorted_tuples(st.sampled_from("abc"), 3)),
    "one path": (Hierarchy, sorted_tuples(PATH, 1)),
    "several paths": (Hierarchy, sorted_tuples(PATH, 3)),
    "ratings": (Ordinal, st.integers(1, 5)),
    "numbers": (Numeric, st.floats(-1e100, 1e100) | st.integers(0, 3)),
    "sizes": (Numeric, st.floats(1e-300, 1e100)),
}


@pytest.mark.parametrize(("method", "answers"), ANSWERS.values(), ids=ANSWERS)
@settings(max_examples=20)
@given(data=st.data())
def test_any_answers_give_a_sound_result(method, answers, data):
    seats = st.dictionaries(st.sampled_from("pqrs"), answers, min_size=1)
    tasks = data.draw(st.lists(seats, min_size=1, max_size=3) | st.lists(seats, min_size=20, max_size=24))
    gold = data.draw(st.dictionaries(st.integers(0, 5), answers, max_size=2))
    rows = [(task, who, answer) for task, seat in enumerate(tasks) for who, answer in seat.items()]
    task, annotator, answer = zip(*rows, strict=True)
    weight = data.draw(st.sampled_from([None, [0.5] * len(rows), [0.0] * len(rows)]))
    result = method().fit(task, annotator, answer, gold=gold, sample_weight=weight).result_

    for index, seat in enumerate(tasks):
        if index in gold:
            assert result.answers[index] == gold[index]
        elif len(set(seat.values())) == 1:
            assert {result.answers[index]} == set(seat.values())
    for figures in (result.confidence, result.agreement, result.similarity):
        assert ((figures >= 0) & (figures <= 1)).all()
    assert np.bincount(task, result.weight) == pytest.approx(1)
    assert all(
        result.similarity[row] == 1 for row in range(len(rows)) if answer[row] == result.answers[task[row]]
    )
    assert all(-1 <= each.interval[0] <= each.skill <= each.interval[1] <= 1 for each in result.annotators)

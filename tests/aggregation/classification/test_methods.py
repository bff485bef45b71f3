"""What every aggregator of classes promises."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from crowd_consensus import AEFN, MajorityVote
from crowd_consensus.agreement import nominal_alpha
from crowd_consensus.classification import METHODS
from crowd_consensus.simulation import classes as simulated
from crowd_consensus.votes import Votes

each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
few_and_many_classes = pytest.mark.parametrize("n_classes", [3, 40])


def assert_sound(fitted, task, label, gold):
    result = fitted.result_
    assert result.tasks.tolist() == sorted(set(task))
    assert fitted.probabilities_.min() >= 0
    assert fitted.probabilities_.sum(axis=1) == pytest.approx(1, abs=1e-4)
    for index, name in enumerate(result.tasks.tolist()):
        rows = [row for row, each in enumerate(task) if each == name]
        answer, answers = result.answers[index], {label[row] for row in rows}
        if name in gold:
            assert (answer, result.confidence[index], result.status[index]) == (gold[name], 1, "adjudicated")
        elif len(answers) == 1:
            assert {answer} == answers
        assert result.confidence[index] == pytest.approx(
            fitted.probabilities_[index, result.classes.index(answer)]
        )
        assert result.similarity[rows].tolist() == [label[row] == answer for row in rows]
        assert round(result.weight[rows].sum(), 6) in (0, 1)
    for each in result.annotators:
        assert -1 <= each.interval[0] <= each.skill <= each.interval[1] <= 1
        assert each.reason or each.status == "ok"


@each_method
@settings(max_examples=40, deadline=None, derandomize=True)
@given(data=st.data(), n_classes=st.sampled_from([1, 2, 4, 60]), n_rows=st.integers(1, 50))
def test_any_answers_give_a_sound_result(method, data, n_classes, n_rows):
    random = np.random.default_rng(data.draw(st.integers(0, 1000)))
    sizes = data.draw(st.integers(1, 15)), data.draw(st.integers(1, 5)), n_classes
    task, annotator, label = (random.integers(size, size=n_rows).tolist() for size in sizes)
    gold = data.draw(st.dictionaries(st.integers(0, 20), st.integers(0, n_classes), max_size=2))
    weight = random.choice(data.draw(st.sampled_from([[1], [0], [0, 0.3, 1]])), n_rows)
    assert_sound(method().fit(task, annotator, label, gold=gold, sample_weight=weight), task, label, gold)


@each_method
@few_and_many_classes
def test_the_order_of_the_rows_does_not_matter(method, n_classes):
    crowd = simulated.crowd([0.9, 0.8, 0.7, 0.4], 60, n_classes=n_classes, overlap=3)
    features = simulated.vectors(crowd, n_dimensions=2) if n_classes == 3 else None
    order = np.random.default_rng(0).permutation(len(crowd.task))
    plain = method().fit(*crowd[:3], features).result_
    shuffled = method().fit(*(column[order] for column in crowd[:3]), features).result_
    assert np.array_equal(plain.probabilities, shuffled.probabilities)
    assert np.array_equal(plain.weight[order], shuffled.weight)
    assert plain.annotators == shuffled.annotators


@each_method
@pytest.mark.parametrize("labels", [("no", "yes"), (3, 7), (False, True), (("a",), ("a", "b"))])
def test_labels_come_back_as_they_went_in(method, labels):
    fitted = method().fit(["t", "t", 5, 5], ["a1", 2] * 2, [labels[1]] * 2 + [labels[0]] * 2)
    assert fitted.tasks_.tolist() == [5, "t"]
    assert fitted.labels_ == fitted.classes_.tolist() == list(labels)
    assert type(fitted.labels_[0]) is type(labels[0])


@each_method
def test_a_tie_is_always_disputed(method):
    assert method(disputed_below=0).fit([1, 1], [1, 2], ["good", "bad"]).result_.status == ["disputed"]


@each_method
def test_lone_answers_stand_and_prove_nothing(method):
    label = ["rare"] * 3 + ["common"] * 57
    result = method().fit(range(60), [0, 1, 2] * 20, label).result_
    assert result.answers == label
    assert set(result.status) == {"single"}
    assert {each.status for each in result.annotators} == {"unproven"}


@each_method
def test_settings_survive_cloning(method):
    assert clone(method(novice_below=0.3)).get_params() == {"novice_below": 0.3, "disputed_below": None}


def test_majority_vote_counts_heads():
    fitted = MajorityVote().fit([1, 1, 1, 2], list("abca"), ["x", "y", "y", "x"])
    assert fitted.probabilities_ == pytest.approx(np.array([[1 / 3, 2 / 3], [1, 0]]), abs=1e-8)
    assert fitted.result_.status == ["resolved", "single"]


def test_alpha_is_krippendorffs():
    task, annotator, label = (column[:-2] for column in simulated.crowd([0.8] * 3, 50, n_classes=3)[:3])
    votes = Votes.index(task, annotator, label)
    assert AEFN().fit(task, annotator, label).result_.alpha == pytest.approx(
        nominal_alpha(votes, label[votes.row])
    )


@pytest.mark.parametrize("spacing", [1, 3, 10**12])
def test_any_integers_serve_as_ids(spacing):
    task, annotator, label, *_ = simulated.crowd([0.8] * 3, 30)
    fitted = AEFN().fit((task - 7) * spacing, annotator.astype(np.int8) * 60 - 100, label)
    assert fitted.tasks_.tolist() == [(each - 7) * spacing for each in range(30)]
    assert np.array_equal(fitted.probabilities_, AEFN().fit(task, annotator, label).probabilities_)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"label": ["x"]}, "equal length"),
        ({"label": ["x", None]}, "label has missing values"),
        ({"label": np.array([1, np.nan])}, "label has missing values"),
        ({"sample_weight": [1, 2]}, "from 0 to 1"),
        ({"features": ["one text"]}, "features for 1 tasks, but 2 were answered"),
        ({"features": {1: {"a": "b"}, 2: [1.0]}}, "a text or a vector of numbers"),
        ({"task": range(30_000), "annotator": [0] * 30_000, "label": range(30_000)}, "labels are too many"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        AEFN().fit(**{"task": [1, 2], "annotator": [1, 1], "label": ["x", "y"], **arguments})


def test_the_default_method_does_not_load_scikit_learn():
    script = """
import sys, crowd_consensus
crowd_consensus.AEFN().fit(range(200), [0] * 200, [0, 1] * 100, [f"text {n % 7}" for n in range(200)])
sys.exit("sklearn" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

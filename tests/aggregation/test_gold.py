import numpy as np
import pytest

from crowd_consensus import AEFN, MajorityVote, MultipleChoice
from crowd_consensus.folds import assign_folds
from crowd_consensus.gold import gold_accuracy


def unanimous(labels):
    return [*range(len(labels))] * 2, ["a"] * len(labels) + ["b"] * len(labels), labels * 2


def test_gold_is_hidden_from_the_fit_that_it_scores():
    gold = {task: "x" if task < 15 else "y" for task in range(20)}
    assert gold_accuracy(AEFN(), MajorityVote(), *unanimous(["x"] * 20), gold=gold) == (20, 0.75, 0.75)


def test_accepted_gold_anchors_the_fit_but_is_not_scored():
    truth = ["x", "y"] * 30
    wrong = ["y", "x"] * 30
    columns = ([*range(60)] * 3, np.repeat(["a", "b", "c"], 60), truth + wrong + wrong)
    aggregator = AEFN()
    found = gold_accuracy(
        aggregator, MajorityVote(), *columns, gold=dict(enumerate(truth)), unscored=range(58)
    )
    assert found == (2, 1.0, 0.0)
    assert not hasattr(aggregator, "result_")


def test_there_is_no_figure_without_gold_to_score():
    columns = unanimous(["x", "y"])
    assert gold_accuracy(AEFN(), MajorityVote(), *columns, gold={}) is None
    assert gold_accuracy(AEFN(), MajorityVote(), *columns, gold={0: "x", 99: "y"}, unscored=[0]) is None


def test_any_kind_of_answer_is_scored_by_its_similarity():
    method = MultipleChoice()
    columns = unanimous([("p", "q"), ("p",)])
    found = gold_accuracy(method, method, *columns, gold={0: ("p",), 1: ("p",)}, similarity=method.similarity)
    assert found.consensus == pytest.approx((2 / 3 + 1) / 2)


def test_folds_are_even_and_follow_the_id_alone():
    folds = assign_folds(range(3000), 3)
    assert np.bincount(folds) == pytest.approx([1000] * 3, abs=80)
    assert assign_folds([2999, 5], 3).tolist() == folds[[2999, 5]].tolist()

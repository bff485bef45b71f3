from dataclasses import replace

import pytest

from crowd_consensus import AEFN, AnnotatorStatus, Numeric
from crowd_consensus.next_answer import plan_next_answers


def crowd(**extra_tasks):
    """Forty tasks show that "best" and "good" are capable and "lazy" is a novice."""
    rows = []
    for index in range(40):
        truth, other = ("xy", "yx")[index % 2]
        given = {
            "best": truth,
            "good": truth if index % 8 else other,
            "fair": other if index % 5 == 1 else truth,
        }
        rows += [(f"t{index}", who, label) for who, label in (given | {"lazy": "x"}).items()]
    rows += [(task, who, label) for task, given in extra_tasks.items() for who, label in given.items()]
    return tuple(zip(*rows, strict=True))


def plan(columns, gold=None, **arguments):
    consensus = AEFN().fit(*columns, gold=gold).result_
    gain, annotator = plan_next_answers(consensus, *columns[:2], **arguments)
    return dict(zip(consensus.tasks, gain, strict=True)), dict(zip(consensus.tasks, annotator, strict=True))


def test_a_split_task_gains_most_and_gold_nothing():
    split, agreed = {"good": "x", "fair": "y"}, {"good": "y", "fair": "y"}
    gain, _ = plan(crowd(split=split, agreed=agreed, settled=split), gold={"settled": "x"})
    assert 1 > gain["split"] > gain["agreed"] > gain["t3"] > gain["settled"] == 0


def test_the_best_annotator_who_has_not_seen_the_task_is_suggested_and_never_a_novice():
    _, annotator = plan(crowd(fresh={"lazy": "x"}, seen={"best": "x"}, gap={"best": "x", "good": "x"}))
    assert [annotator[task] for task in ("fresh", "seen", "gap", "t0")] == ["best", "good", "fair", None]
    assert plan(crowd(full={"best": "x", "good": "x", "fair": "x"}))[1]["full"] is None


def test_a_reviewers_decisions_change_who_is_asked():
    columns = crowd(fresh={"lazy": "x"})
    rated = AEFN().fit(*columns).annotators_
    among = [
        replace(each, status=AnnotatorStatus.NOVICE) if each.annotator == "best" else each for each in rated
    ]
    assert plan(columns, among=among)[1]["fresh"] == "good"
    assert plan(columns, among=[])[1]["fresh"] is None


def test_other_kinds_of_answer_are_ranked_by_confidence_and_overlap():
    task, annotator = [1, 1, 2, 2, 3, 3, 3, 3], list("abababcd")
    consensus = Numeric().fit(task, annotator, [10, 11, 10, 90, 10, 11, 89, 90]).result_
    close, apart, apart_despite_many = plan_next_answers(consensus, task, annotator).gain
    assert apart > apart_despite_many > close


def test_columns_of_another_fit_are_refused():
    with pytest.raises(ValueError, match="columns that were aggregated"):
        plan_next_answers(AEFN().fit([1], ["a"], ["x"]).result_, [2], ["a"])

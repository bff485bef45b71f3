"""Skills, flags and their reasons."""

from itertools import product

import numpy as np
import pytest

from crowd_consensus import AEFN
from crowd_consensus.flags import GUIDELINES_WARNING
from crowd_consensus.simulation import classes as simulated


def statuses(crowd, **options):
    return [each.status for each in AEFN().fit(*crowd[:3], **options).annotators_]


@pytest.mark.parametrize("n_classes", [2, 4, 30])
def test_skill_and_its_interval_find_the_truth(n_classes):
    accuracy = np.linspace(1 / n_classes, 0.95, 20)
    annotators = (
        AEFN().fit(*simulated.crowd(accuracy, 1500, n_classes=n_classes, overlap=5, seed=1)[:3]).annotators_
    )
    truth = (accuracy - 1 / n_classes) / (1 - 1 / n_classes)
    assert [each.skill for each in annotators] == pytest.approx(truth, abs=0.15)
    assert (
        sum(
            each.interval[0] <= skill <= each.interval[1]
            for each, skill in zip(annotators, truth, strict=True)
        )
        >= 17
    )


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda truth: np.random.default_rng(0).integers(4, size=len(truth)), "close to guessing"),
        (lambda truth: np.full(len(truth), 2), "nearly always gives one label: 2"),
        (lambda truth: (truth + 1) % 4, "systematically wrong"),
        (lambda truth: np.array([1, 0, 2, 3])[truth], "systematically wrong"),
    ],
)
def test_a_novice_is_told_what_goes_wrong(answer, reason):
    crowd = simulated.crowd([0.9] * 4, 200, n_classes=4)
    is_novice = crowd.annotator == 3
    crowd.label[is_novice] = answer(crowd.truth[crowd.task[is_novice]])
    result = AEFN().fit(*crowd[:3]).result_
    assert [each.status for each in result.annotators] == ["ok", "ok", "ok", "novice"]
    assert reason in result.annotators[3].reason
    assert result.weight[is_novice].mean() < 0.6 * result.weight[~is_novice].mean()


def test_with_gold_everywhere_the_confusion_is_a_count():
    gold = dict(enumerate("aaab"))
    (annotator,) = AEFN().fit(range(4), ["a1"] * 4, list("aabb"), gold=gold).annotators_
    assert annotator.confusion == {("a", "a"): 2, ("a", "b"): 1, ("b", "b"): 1}


def test_teams_of_equals_are_not_flagged():
    shapes = product((0.7, 0.8, 0.9), (2, 3, 5), (20, 100, 500), (1, 0.25), range(3))
    teams = [
        simulated.crowd([level] * size, n_tasks, skew=skew, seed=seed)
        for seed, (level, size, n_tasks, skew, _) in enumerate(shapes)
    ]
    assert np.mean(["novice" in statuses(team) for team in teams]) < 0.01


def test_only_gold_tells_a_pair_apart():
    crowd = simulated.crowd([0.97, 0.5], 300)
    assert statuses(crowd) == ["unproven", "unproven"]
    assert statuses(crowd, gold=dict(enumerate(crowd.truth[:80].tolist()))) == ["ok", "novice"]


def test_a_crowd_that_is_weak_all_round_gets_a_warning_and_no_flags():
    result = AEFN().fit(*simulated.crowd([0.62] * 8, 500)[:3]).result_
    assert result.warnings == (GUIDELINES_WARNING,)
    assert "novice" not in [each.status for each in result.annotators]


def test_two_mistakes_are_too_little_evidence():
    task, annotator, label, truth, _ = simulated.crowd([0.9] * 4, 100)
    fitted = AEFN().fit([*task, 0, 1], [*annotator, 9, 9], [*label, *(1 - truth[:2])])
    assert fitted.annotators_[-1].status == "unproven"


def test_the_threshold_is_a_setting():
    crowd = simulated.crowd([0.97, 0.97, 0.97, 0.82], 400)
    flagged = [AEFN(novice_below=level).fit(*crowd[:3]).annotators_[3].status for level in (0.5, 0.8)]
    assert flagged == ["ok", "novice"]

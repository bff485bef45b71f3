"""The default method's accuracy and confidence on simulated crowds."""

import numpy as np
import pytest

from crowd_consensus import AEFN, DawidSkene, MajorityVote
from crowd_consensus.simulation import classes as simulated


def accuracy(method, crowd, **options):
    return np.mean(method().fit(*crowd[:3], **options).labels_ == crowd.truth)


@pytest.mark.parametrize("n_classes", [2, 5, 1000])
def test_a_skilled_minority_outvotes_the_rest(n_classes):
    chance = 1 / n_classes
    crowd = simulated.crowd([0.95, 0.9, *[chance + 0.1] * 4], 1000, n_classes=n_classes, overlap=4)
    assert accuracy(AEFN, crowd) > accuracy(MajorityVote, crowd) + 0.08


@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_small_team_of_equals_does_as_well_as_its_vote(size):
    teams = [simulated.crowd([0.8] * size, 30, n_classes=3, seed=seed) for seed in range(60)]
    assert np.mean([accuracy(AEFN, team) - accuracy(MajorityVote, team) for team in teams]) > -0.005


@pytest.mark.parametrize("skill", [0, 0.2])
def test_a_flood_does_no_more_harm_than_to_dawid_skene(skill):
    crowd = simulated.flood(simulated.crowd([0.8] * 5, 600, n_classes=3), np.full(45, skill))
    assert accuracy(AEFN, crowd) >= accuracy(DawidSkene, crowd) - 0.005 > 0.9


def test_a_majority_that_always_gives_one_label_is_outvoted():
    crowd = simulated.crowd([0.92] * 5, 200)
    crowd.label[crowd.annotator >= 2] = 0
    assert accuracy(AEFN, crowd) > 0.88


def test_gold_settles_which_of_two_annotators_is_right():
    crowd = simulated.crowd([0.97, 0.5], 300)
    gold = dict(enumerate(crowd.truth[:80].tolist()))
    assert accuracy(AEFN, crowd, gold=gold) > 0.93 > accuracy(AEFN, crowd)


def test_answers_that_accepted_one_suggestion_count_once():
    crowd = simulated.crowd([0.8] * 4, 200)
    is_copy = crowd.task >= 100
    crowd.label[is_copy] = 1 - crowd.truth[crowd.task[is_copy]]
    weighted = AEFN().fit(*crowd[:3], sample_weight=np.where(is_copy, 0.25, 1)).result_
    assert np.mean([each.skill for each in weighted.annotators]) == pytest.approx(0.6, abs=0.1)
    assert weighted.confidence[100:].max() < np.median(weighted.confidence[:100])
    assert weighted.confidence[100:].mean() < 0.85


def test_confidence_ranks_the_tasks_and_does_not_overstate():
    crowd = simulated.crowd(np.linspace(0.55, 0.9, 20), 2000, n_classes=3, overlap=3)
    result = AEFN().fit(*crowd[:3]).result_
    is_right, is_disputed = result.answers == crowd.truth, np.equal(result.status, "disputed")
    assert -0.1 < result.confidence.mean() - is_right.mean() < 0
    assert is_right[is_disputed].mean() < 0.7 < 0.88 < is_right[~is_disputed].mean()


def test_a_few_new_answers_move_few_other_tasks():
    crowd = simulated.crowd(np.linspace(0.5, 0.95, 12), 5002, n_classes=3, overlap=5)
    features = simulated.texts(crowd)
    before = AEFN().fit(*(column[:-10] for column in crowd[:3]), features).result_
    after = AEFN().fit(*crowd[:3], features).result_
    assert np.sum(np.abs(after.confidence[:5000] - before.confidence) >= 0.05) < 10


@pytest.mark.soak
def test_ten_million_answers():
    crowd = simulated.crowd(np.linspace(0.3, 0.95, 2000), 2_000_000, n_classes=5, overlap=5)
    assert accuracy(AEFN, crowd) > accuracy(MajorityVote, crowd) + 0.02


def with_a_rare_class(accuracies, share, seed):
    random = np.random.default_rng(seed)
    truth = random.random(300) < share
    label = np.array([truth ^ (random.random(300) > right) for right in accuracies])
    annotator, task = np.indices(label.shape).reshape(2, -1)
    return AEFN().fit(task, annotator, label.ravel()), truth


@pytest.mark.parametrize("seed", range(3))
def test_the_noisier_of_a_pair_does_not_win_their_disagreements(seed):
    fitted, truth = with_a_rare_class([0.95, 0.7], 0.1, seed)
    assert np.mean(fitted.labels_ == truth) > 0.9
    assert set(np.array(fitted.result_.status)[fitted.result_.agreement == 0]) == {"disputed"}


def test_a_constant_annotator_loses_to_their_only_colleague():
    truth = [0, 1] * 50
    assert AEFN().fit([*range(100)] * 2, ["a"] * 100 + ["b"] * 100, truth + [0] * 100).labels_ == truth


@pytest.mark.parametrize("seed", range(3))
def test_a_guesser_does_not_define_a_rare_class(seed):
    first, second, guesser = with_a_rare_class([0.99, 0.99, 0.5], 0.03, seed)[0].annotators_
    assert guesser.skill < min(first.skill, second.skill)


def test_a_large_crowd_of_equals_with_few_tasks_is_seldom_flagged():
    crowds = [simulated.crowd([0.72] * 20, 10, n_classes=5, seed=seed) for seed in range(40)]
    statuses = [[each.status for each in AEFN().fit(*crowd[:3]).annotators_] for crowd in crowds]
    assert np.mean(["novice" in each for each in statuses]) <= 0.1

"""Selection, skill, confidence and gold, on answers that are sets of numbers."""

import os
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass

import joblib
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import clone

from crowd_consensus import AnnotatorStatus, TaskStatus
from crowd_consensus.flags import GUIDELINES_WARNING
from crowd_consensus.simulation.structures import structures
from crowd_consensus.structured import METHODS, Auto, Crowd, FusibleKind, Kind, Medoid, PlainMedoid, parallel
from crowd_consensus.structured.exemplar import fit_exemplars
from crowd_consensus.structured.kind import Fused, Pairwise

PARTS = 10


def overlap(first, second):
    return len(first & second) / max(len(first), len(second))


def truth(task):
    return frozenset((task, part) for part in range(PARTS))


def crowd_of(accuracies, n_tasks=60, *, first_task=0, first_annotator=0, seed=0):
    """Rows in which each annotator gets each part right with their accuracy, or else makes it up."""
    random = np.random.default_rng(seed)
    return [
        (
            task,
            who,
            frozenset(part if random.random() < right else random.random() for part in sorted(truth(task))),
        )
        for task in range(first_task, first_task + n_tasks)
        for who, right in enumerate(accuracies, first_annotator)
    ]


def fit(rows, method=Auto, kind=overlap, gold=None, sample_weight=None, **parameters):
    aggregator = method(kind=kind, **parameters)
    return aggregator.fit(*zip(*rows, strict=True), gold=gold, sample_weight=sample_weight).result_


def nearness(first, second):
    return float(np.exp(-abs(first - second)))


def novices(result):
    return [each.annotator for each in result.annotators if each.status is AnnotatorStatus.NOVICE]


def test_the_plain_medoid_has_the_largest_sum_of_similarities():
    values = np.random.default_rng(0).normal(size=(20, 6))
    rows = [(task, who, value) for (task, who), value in np.ndenumerate(values)]
    sums = np.exp(-np.abs(values[:, :, None] - values[:, None])).sum(axis=2)
    assert fit(rows, PlainMedoid, nearness).answers == list(values[np.arange(20), sums.argmax(axis=1)])


@pytest.mark.parametrize(("seed", "alpha"), [(0, 0.1), (1, 1.0), (2, 10.0)])
def test_the_exemplar_objective_rises_to_the_optimum_on_a_sparse_graph_with_repeats(seed, alpha):
    random = np.random.default_rng(seed)
    task, annotator = np.repeat(np.arange(4), 4), np.sort(random.integers(5, size=(4, 4))).ravel()
    crowd = Crowd.compare(Pairwise(nearness), task, annotator, random.normal(size=16) * (1 + annotator) / 2)

    def loss(parameters):
        log_ability, total = parameters[16:], 0.0
        for matrix, rows in zip(crowd.matrices, crowd.slices, strict=True):
            weight = softmax(parameters[rows])
            present, seat, repeats = np.unique(annotator[rows], return_inverse=True, return_counts=True)
            prior = softmax(log_ability[present])
            total += (np.log(matrix @ weight) / repeats[seat]).sum() / len(present)
            total -= alpha * prior @ np.log(prior / np.bincount(seat, weight))
        return alpha * log_ability @ log_ability / 2 - total

    objective = fit_exemplars(crowd, alpha).objective
    assert (np.diff(objective) > -1e-12).all()
    assert objective[-1] > objective[0]
    assert objective[-1] == pytest.approx(-minimize(loss, np.zeros(21), method="L-BFGS-B").fun, abs=1e-3)


@pytest.mark.parametrize("method", METHODS.values())
def test_one_annotators_many_answers_share_one_vote(method):
    rows = [(1, "keen", 9.0)] * 5 + [(1, "b", 1.0), (1, "c", 1.0)]
    result = fit(rows, method, nearness)
    assert result.answers == [1.0]
    assert result.weight[:5].sum() < 0.34
    assert result.agreement == pytest.approx(1 / 3, abs=1e-3)


@pytest.mark.parametrize("method", METHODS.values())
@pytest.mark.parametrize("annotators", ["ab", "aa"])
def test_a_tie_is_disputed_and_falls_the_same_way_in_any_order(method, annotators):
    rows = [(1, annotators[0], 1.0), (1, annotators[1], 1.01)]
    forwards, backwards = (fit(each, method, nearness) for each in (rows, rows[::-1]))
    assert forwards.status == [TaskStatus.DISPUTED]
    assert forwards.answers == backwards.answers


def test_evidence_from_other_tasks_settles_a_task_with_two_answers():
    rows = [*crowd_of([0.4, 0.9, 0.9]), (99, 0, frozenset("x")), (99, 1, frozenset("y"))]
    assert fit(rows, Medoid).answers[-1] == frozenset("y")


def test_answers_that_accepted_one_suggestion_count_once():
    rows = [(1, who, value) for who, value in enumerate([9.0, 9.0, 9.0, 1.0, 1.0])]
    assert fit(rows, kind=nearness).answers == [9.0]
    assert fit(rows, kind=nearness, sample_weight=[1 / 3] * 3 + [1, 1]).answers == [1.0]
    assert fit(rows, kind=nearness, sample_weight=[0] * 5).answers == [9.0]


@pytest.mark.parametrize("best", [0.95, 0.5])
def test_skill_runs_from_guessing_to_the_best_however_hard_the_work(best):
    result = fit(crowd_of([best, best, best, best, best / 3, 0], 100))
    skills = [each.skill for each in result.annotators]
    assert min(skills[:4]) > 0.8
    assert 0.1 < skills[4] < 0.4
    assert skills[5] == pytest.approx(0, abs=0.05)
    assert novices(result) == [4, 5]
    assert result.annotators[5].reason
    assert result.status.count(TaskStatus.DISPUTED) < 10


def test_skill_does_not_follow_workload():
    rows = [row for row in crowd_of([0.8] * 5, 200) if row[1] or row[0] < 20]
    light, *heavy = fit(rows).annotators
    assert light.skill == pytest.approx(np.mean([each.skill for each in heavy]), abs=0.15)
    assert light.interval[0] < min(each.interval[0] for each in heavy)


def test_one_lapse_does_not_make_a_novice():
    rows = [*crowd_of([0.99] * 4), (0, 9, frozenset("x"))]
    assert fit(rows).annotators[-1].status is AnnotatorStatus.UNPROVEN


@pytest.mark.parametrize("n_tasks", [30, 150])
def test_those_who_are_given_the_hard_tasks_are_not_blamed(n_tasks):
    rows = crowd_of([0.95] * 4, n_tasks) + crowd_of([0.6] * 4, n_tasks, first_task=n_tasks, first_annotator=4)
    assert not novices(fit(rows))


def test_someone_who_overlaps_only_with_a_guesser_is_not_blamed():
    rows = crowd_of([0.9, 0.9, 0], 100) + crowd_of([0, 0.9], 100, first_task=100, first_annotator=2)
    assert novices(fit(rows)) == [2]


def test_a_flood_of_guessers_does_not_set_the_scale():
    assert novices(fit(crowd_of([0.9] * 3 + [0] * 12, 30))) == list(range(3, 15))


def test_a_crowd_of_guessers_gets_a_warning_and_no_flags():
    result = fit(crowd_of([0.05] * 4))
    assert result.warnings == (GUIDELINES_WARNING,)
    assert not novices(result)
    assert set(result.status) == {TaskStatus.DISPUTED}


def test_two_annotators_are_told_apart_only_by_gold():
    rows = crowd_of([0.95, 0.2])
    assert not novices(fit(rows))
    assert novices(fit(rows, gold={task: truth(task) for task in range(15)})) == [1]


def test_gold_overturns_a_majority_that_shares_its_mistakes():
    rows = [(task, who, truth(-task - 1 if who else task)) for task in range(200) for who in range(4)]
    assert fit(rows).answers[-1] != truth(199)
    result = fit(rows, gold={task: truth(task) for task in range(15)})
    assert result.answers[-1] == truth(199)
    assert novices(result) == [1, 2, 3]


def test_a_little_gold_that_agrees_with_the_crowd_costs_no_certainty():
    rows = crowd_of([0.9, 0.9, 0.9, 0.3])
    assert novices(fit(rows, gold={0: truth(0), 1: truth(1)})) == [3]


@pytest.mark.parametrize("accuracy", [0.75, 0.9])
def test_confidence_is_near_the_similarity_to_the_truth(accuracy):
    result = fit(crowd_of([accuracy] * 5))
    actual = [overlap(answer, truth(task)) for task, answer in enumerate(result.answers)]
    assert result.confidence.mean() == pytest.approx(np.mean(actual), abs=0.2)
    assert np.corrcoef(result.confidence, actual)[0, 1] > 0.3


def test_a_single_answer_is_trusted_as_far_as_its_author():
    result = fit([*crowd_of([0.9, 0.9, 0.9, 0.2]), (98, 0, truth(98)), (99, 3, truth(99))])
    assert result.status[-2:] == [TaskStatus.SINGLE, TaskStatus.DISPUTED]


@dataclass
class Sets(FusibleKind):
    """Fuses by keeping the parts that at least `quorum` answers have."""

    quorum: int
    suits: bool

    def similarities(self, answers):
        return Pairwise(overlap).similarities(answers)

    def fuse(self, panels, n_annotators):
        counts = (Counter(part for answer in panel.answers for part in answer) for panel in panels)
        return [Fused(frozenset(part for part in count if count[part] >= self.quorum)) for count in counts]

    def suits_fusion(self, panels):
        return self.suits


@pytest.mark.parametrize(
    ("kind", "without_gold", "with_gold"),
    [(Sets(2, False), "medoid", "fuse"), (Sets(1, True), "fuse", "medoid")],
)
def test_enough_gold_overrules_the_choice_between_fusing_and_selecting(kind, without_gold, with_gold):
    rows = crowd_of([0.6] * 5, 30)
    assert fit(rows, kind=kind).method == without_gold
    assert fit(rows, kind=kind, gold={0: truth(0)}).method == without_gold
    assert fit(rows, kind=kind, gold={task: truth(task) for task in range(15)}).method == with_gold


@pytest.mark.parametrize("value", [-0.5, 2, float("nan")])
def test_a_similarity_out_of_range_is_refused(value):
    with pytest.raises(ValueError, match="between 0"):
        fit([(1, "a", 1), (1, "b", 2)], kind=lambda first, second: value)


def test_a_similarity_need_not_work_across_tasks():
    rows = [(size, who, np.full(size, who)) for size in (2, 3) for who in (0, 1)]
    assert len(fit(rows, kind=lambda first, second: np.mean(first == second)).answers) == 2


def test_aggregators_can_be_cloned():
    assert clone(Auto(kind=overlap, novice_below=0.3)).get_params()["novice_below"] == 0.3


class Costly(Kind):
    is_costly = True
    calls = 0

    def similarities(self, answers):
        Costly.calls += 1
        return Pairwise(overlap).similarities(answers)


def test_only_changed_tasks_are_compared_again(tmp_path):
    rows = crowd_of([0.8] * 3, 20)
    first = fit(rows, kind=Costly(), memory=tmp_path)
    Costly.calls = 0
    again = fit(rows, kind=Costly(), memory=tmp_path)
    unchanged = Costly.calls
    assert unchanged < 5
    assert again.annotators == first.annotators
    edited = [*rows[:-1], (19, 2, truth(19))]
    assert fit(edited, kind=Costly(), memory=tmp_path).annotators == fit(edited, kind=Costly()).annotators
    assert Costly.calls == 3 * unchanged + 1 + 20


def test_the_memory_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "MEMORY_BYTES", 5000)
    fit(crowd_of([0.8] * 3, 30), kind=Costly(), memory=tmp_path)
    assert 0 < len(list(tmp_path.rglob("output.pkl"))) < 30


@pytest.mark.soak
@pytest.mark.parametrize("backend", ["loky", "dask"])
def test_other_processes_give_the_same_results(backend, monkeypatch):
    crowd = structures(40, 0)
    rows = list(zip(crowd.task, crowd.annotator, crowd.answer, strict=True))
    alone = fit(rows, kind=crowd.kind)
    monkeypatch.setattr(parallel, "TRIAL_SECONDS", 0)
    monkeypatch.setattr(parallel, "WORTH_SECONDS", 0)
    with ExitStack() as stack:
        if backend == "dask":
            distributed = pytest.importorskip("distributed", reason="Run `make benchmark-tools` for Dask.")
            cluster = {
                "n_workers": 2,
                "threads_per_worker": 1,
                "host": "127.0.0.1",
                "dashboard_address": None,
            }
            stack.enter_context(distributed.Client(**cluster))
        stack.enter_context(joblib.parallel_config(backend))
        assert set(parallel.map_tasks(lambda _: os.getpid(), range(8))) > {os.getpid()}
        spread = fit(rows, kind=crowd.kind)
    assert spread.answers == alone.answers
    assert spread.annotators == alone.annotators
    assert (spread.confidence == alone.confidence).all()


@pytest.mark.parametrize("third", [0.0, 0.15])
def test_a_guesser_in_a_team_of_three_is_flagged_and_the_others_are_not(third):
    for seed in range(4):
        random = np.random.default_rng(seed)
        rows = [
            (task, who, truth(task) if random.random() < right else frozenset(random.integers(60, size=5)))
            for task in range(150)
            for who, right in enumerate([0.9, 0.9, third])
        ]
        found = Medoid(kind=overlap).fit(*zip(*rows, strict=True)).annotators_
        assert [each.status for each in found] == ["ok", "ok", "novice"]


def test_copies_of_a_suggestion_are_no_surer_than_one_answer():
    rows = [*crowd_of([0.8] * 3), *((100, who, truth(100)) for who in range(3)), (101, 0, truth(101))]
    weights = [1 / 3 if task == 100 else 1 for task, _, _ in rows]
    confidence = Medoid(kind=overlap).fit(*zip(*rows, strict=True), sample_weight=weights).result_.confidence
    assert confidence[-2] == pytest.approx(confidence[-1], abs=0.03)


def test_an_answer_that_nothing_can_check_is_not_certain():
    result = Medoid(kind=overlap).fit([1], ["a"], [truth(1)]).result_
    assert result.status == ["single"]
    assert result.confidence[0] < 0.9


@pytest.mark.parametrize(("n_answers", "is_flagged"), [(4, False), (12, True)])
def test_a_few_bad_answers_may_be_a_lapse(n_answers, is_flagged):
    rows = [(task, annotator, task) for task in range(40) for annotator in "abc"]
    rows += [(task, "d", -1) for task in range(n_answers)]
    fitted = Medoid(kind=lambda first, second: float(first == second)).fit(*zip(*rows, strict=True))
    assert (fitted.annotators_[-1].status == "novice") == is_flagged

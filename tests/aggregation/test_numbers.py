import krippendorff
import numpy as np
import pytest

from crowd_consensus import Numeric, Ordinal
from crowd_consensus.simulation import derived as simulated


def fit_table(method, table, **arguments):
    """`table` has a row per annotator and a column per task."""
    annotator, task = np.indices(np.shape(table)).reshape(2, -1)
    return method.fit(task, annotator, np.ravel(table), **arguments).result_


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_majority_means_the_median():
    assert fit_table(Numeric(classifier="majority"), [[1, 10], [2, 30], [90, 20]]).answers == [2, 20]
    assert fit_table(Ordinal(classifier="majority"), [[1, 5], [2, 5], [5, 1]]).answers == [2, 5]


def test_a_bias_is_learned_taken_out_and_named(random):
    truth = random.normal(50, 10, 200)
    bias = np.array([0, 0, 0, 0, 25])
    annotator = np.argsort(random.random((200, 5)))[:, :3].ravel()
    task = np.repeat(np.arange(200), 3)
    value = truth[task] + bias[annotator] + random.normal(0, 1, 600)
    fitted = Numeric(unit="cm").fit(task, annotator, value)
    assert np.abs(fitted.labels_ - truth).mean() < 1
    assert fitted.annotators_[4].status == "novice"
    assert fitted.annotators_[4].reason.startswith("is typically too high by 2")


def test_a_slip_is_ignored_even_against_one_colleague_and_the_task_is_disputed(random):
    table = random.normal(50, 10, 40) + random.normal(0, 1, (2, 40))
    table[0, 0] *= 1e6
    result = fit_table(Numeric(), table)
    assert result.answers[0] == pytest.approx(table[1, 0], abs=2)
    assert result.status[0] == "disputed"
    assert "disputed" not in result.status[1:]


def test_the_unit_of_measurement_does_not_matter(random):
    table = random.normal(0, 10, 40) + random.normal(0, 3, (3, 40))
    plain, scaled = fit_table(Numeric(), table), fit_table(Numeric(), table * 1e-9 - 1e-3)
    assert (np.array(scaled.answers) + 1e-3) * 1e9 == pytest.approx(plain.answers, abs=0.2)
    assert scaled.confidence == pytest.approx(plain.confidence, abs=1e-3)


def test_errors_that_grow_with_the_number_are_averaged_as_ratios(random):
    truth = np.exp(random.normal(5, 2, 200))
    table = truth * np.exp(random.normal(0, [[0.05], [0.3], [0.3]], (3, 200)))
    assert np.abs(np.log(fit_table(Numeric(), table).answers / truth)).mean() < 0.1


def test_numbers_that_are_copied_are_never_averaged():
    team = simulated.readings([0.05, 0.3], 100, seed=0)
    answers = Numeric().fit(*team[:3]).labels_
    assert all(answers[task] in (team.answer[task], team.answer[task + 100]) for task in range(100))


def test_the_consensus_keeps_to_the_step(random):
    table = np.round(random.normal(5, 2, 50) + random.normal(0, 1, (3, 50)), 1)
    assert all(answer == round(answer, 1) for answer in fit_table(Numeric(step=0.1), table).answers)


@pytest.mark.parametrize("method", [Numeric, Ordinal])
@pytest.mark.parametrize("bad", [float("nan"), float("inf"), None, "many"])
def test_what_is_no_number_is_refused(method, bad):
    with pytest.raises(ValueError, match=r"must be a number|missing or beyond"):
        method().fit([1, 1], ["a", "b"], [1, bad])


def test_a_near_miss_costs_little_skill_and_a_reversed_scale_is_named(random):
    truth = random.integers(2, 10, 100)
    table = [truth, truth, truth + random.choice([-1, 1], 100), 11 - truth]
    *_, near, reversing = fit_table(Ordinal(), table).annotators
    assert (near.status, reversing.status) == ("ok", "novice")
    assert reversing.skill < -0.8
    assert "reversed" in reversing.reason


@pytest.mark.parametrize(("method", "level"), [(Ordinal, "ordinal"), (Numeric, "interval")])
def test_alpha_suits_the_scale(method, level):
    table = np.reshape(simulated.ratings([0.2, 0.3, 0.4], 30, seed=0).answer, (3, 30))
    assert fit_table(method(), table).alpha == pytest.approx(
        krippendorff.alpha(table, level_of_measurement=level)
    )


def test_ratings_read_from_a_table_as_text_keep_their_order():
    assert fit_table(Ordinal(), [["2"], ["9"], ["10"]]).answers == [9]


def test_a_tie_between_two_given_answers_is_always_disputed():
    result = fit_table(Numeric(key=len, disputed_below=0), [["a"], ["abc"]])
    assert (result.answers, result.status) == (["a"], ["disputed"])

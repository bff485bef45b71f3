import numpy as np
import pytest

from crowd_consensus import Hierarchy, MultipleChoice
from crowd_consensus.simulation import derived as simulated


def one_task(method, *answers):
    return method.fit([1] * len(answers), range(len(answers)), answers).result_


def path(text):
    return tuple(tuple(each) for each in text.split())


@pytest.mark.parametrize("classifier", ["aefn", "majority"])
class TestOneTask:
    def test_labels_are_voted_on_one_by_one(self, classifier):
        result = one_task(
            MultipleChoice(classifier=classifier), ["b", "a"], {"a", "b", "c"}, ("a", "b", "a", "d")
        )
        assert result.answers == [("a", "b")]
        assert result.similarity == pytest.approx([1, 0.8, 0.8])

    def test_an_unticked_box_is_an_answer(self, classifier):
        assert one_task(MultipleChoice(classifier=classifier), ("a",), (), ()).answers == [()]

    def test_the_consensus_is_not_empty_if_nobody_said_so(self, classifier):
        result = one_task(MultipleChoice(classifier=classifier), ("a",), ("b",), ("c",))
        assert (len(result.answers[0]), result.status) == (1, ["disputed"])

    @pytest.mark.parametrize(
        ("answers", "consensus"),
        [
            (["Ax", "Ay"], "A"),
            (["Ax1", "Ax2", "Ax3"], "Ax"),
            (["Ax", "Ay", "Az", "Bw", "Bw"], "A"),
            (["Ax Bw", "Ay Bw", "Az Bw"], "A Bw"),
        ],
    )
    def test_paths_fall_back_to_where_people_agree(self, classifier, answers, consensus):
        result = one_task(Hierarchy(classifier=classifier), *map(path, answers))
        assert (result.answers, result.status) == ([path(consensus)], ["disputed"])

    @pytest.mark.parametrize(
        ("answers", "consensus"),
        [
            (["Ax", "Ax", "Ay"], "Ax"),
            (["A", "A", "Ax"], "A"),
            (["", "", "Ax"], ""),
            (["A Ax", "A Ax", "B"], "A Ax"),
        ],
    )
    def test_a_majority_decides_how_deep_a_path_goes(self, classifier, answers, consensus):
        assert one_task(Hierarchy(classifier=classifier), *map(path, answers)).answers == [path(consensus)]


def test_a_bare_label_is_refused():
    with pytest.raises(ValueError, match=r"Pass \('cat',\)"):
        one_task(MultipleChoice(), "cat")
    with pytest.raises(ValueError, match=r"Pass \('cat',\)"):
        one_task(Hierarchy(), ("cat",))


def test_options_that_differ_by_task_set_the_level_of_chance():
    random = np.random.default_rng(0)
    options = {task: [f"{task}{letter}" for letter in "abcd"] for task in range(100)}
    rows = []
    for task, offered in options.items():
        truth, guess = (tuple(np.compress(random.random(4) < 0.5, offered).tolist()) for _ in range(2))
        rows += [(task, "a", truth), (task, "b", truth), (task, "guesser", guess)]
    guesser = MultipleChoice(options=options).fit(*zip(*rows, strict=True)).annotators_[-1]
    assert (guesser.status, guesser.skill) == ("novice", pytest.approx(0, abs=0.2))


def test_the_reason_says_whether_labels_are_missed_or_made_up():
    team = simulated.label_sets([0.05] * 5, 100, seed=0)
    everything = tuple(f"label {box}" for box in range(8))
    fitted = MultipleChoice().fit(
        team.task, team.annotator, team.answer[:300] + [()] * 100 + [everything] * 100
    )
    assert fitted.annotators_[3].reason == "misses 100% of the labels that apply"
    assert fitted.annotators_[4].reason.endswith("of their labels do not apply")


def test_a_tree_with_a_leaf_per_task_is_aggregated():
    task = np.repeat(np.arange(3000), 3)
    answers = [(("top", f"leaf {each + (row % 9 == 0)}"),) for row, each in enumerate(task)]
    fitted = Hierarchy().fit(task, np.tile([0, 1, 2], 3000), answers)
    assert fitted.labels_ == [(("top", f"leaf {each}"),) for each in range(3000)]


@pytest.mark.parametrize("method", [MultipleChoice, Hierarchy])
def test_features_settle_splits_even_as_one_row_per_task(method):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=300)
    said = np.where(random.random((2, 300)) < 0.8, truth, 1 - truth).ravel()
    answers = [(("top", "xy"[each]),) for each in said] + [(("other",),)] * 2
    columns = ([*range(300)] * 2 + [300, 300], [0] * 300 + [1] * 300 + [0, 1], answers)
    features = np.append(truth, 0)[:, None] + random.normal(0, 0.2, (301, 2))

    def accuracy(fitted):
        return np.mean([fitted.labels_[task] == (("top", "xy"[truth[task]]),) for task in range(300)])

    assert accuracy(method().fit(*columns, features)) > accuracy(method().fit(*columns)) + 0.05

"""What text and vectors add, and that bad ones do no harm."""

import numpy as np
import pytest

from crowd_consensus import AEFN
from crowd_consensus.classification.features import ReusableFeatures
from crowd_consensus.simulation import classes as simulated

PAIRS = simulated.crowd([0.75] * 6, 500, overlap=2)
RANDOM_VECTORS = np.random.default_rng(0).normal(size=(500, 20))


def accuracy(crowd, features=None):
    return np.mean(AEFN().fit(*crowd[:3], features).labels_ == crowd.truth)


def in_chinese(texts):
    """Two characters for each word, and no spaces."""
    words = {word: index for index, word in enumerate(sorted(set(" ".join(texts.values()).split())))}
    spelling = {word: chr(0x4E00 + index % 97) + chr(0x5000 + index // 97) for word, index in words.items()}
    return {task: "".join(spelling[word] for word in text.split()) for task, text in texts.items()}


def in_hindi(texts):
    """Words that differ only in their vowel signs, which are not letters to Unicode."""
    signs = {letter: f"\u0915{chr(0x93E + index)}" for index, letter in enumerate("abcdefghijw")}
    return {task: text.translate(str.maketrans(signs)) for task, text in texts.items()}


@pytest.mark.parametrize("script", [dict, in_chinese, in_hindi])
def test_text_in_any_script_settles_disagreements(script):
    assert accuracy(PAIRS, script(simulated.texts(PAIRS, clue=0.25))) > accuracy(PAIRS) + 0.1


@pytest.mark.parametrize("n_classes", [2, 30])
def test_vectors_settle_disagreements(n_classes):
    crowd = simulated.crowd([0.75] * 6, 600, n_classes=n_classes, overlap=2)
    assert accuracy(crowd, simulated.vectors(crowd)) > accuracy(crowd) + 0.1


def test_two_texts_are_compared_with_each_other():
    left, other = simulated.texts(PAIRS, clue=0), simulated.texts(PAIRS, clue=0, seed=1)
    right = {task: (left if is_same else other)[task] for task, is_same in enumerate(PAIRS.truth)}
    assert accuracy(PAIRS, [left, right]) > accuracy(PAIRS) + 0.1


@pytest.mark.parametrize(
    "features",
    [
        {},
        [{}, {}],
        dict.fromkeys(range(500), "the same words"),
        {0: "only one task has text"},
        {task: "?!" * (task % 3) for task in range(500)},
        {task: str(task) for task in range(500)},
        simulated.texts(PAIRS, clue=0),
        np.ones((500, 3)),
        np.full((500, 3), np.nan),
        RANDOM_VECTORS,
        RANDOM_VECTORS * 1e300,
        np.where(RANDOM_VECTORS > 1, np.inf, RANDOM_VECTORS),
        {task: RANDOM_VECTORS[task, : task % 4].tolist() for task in range(700) if task < 400},
    ],
)
def test_useless_features_do_no_harm(features):
    plain, informed = (AEFN().fit(*PAIRS[:3], each).probabilities_ for each in (None, features))
    assert np.abs(informed - plain).mean() < 0.03


@pytest.mark.parametrize("n_tasks", [1, 2, 5])
def test_features_of_very_few_tasks_are_harmless(n_tasks):
    crowd = simulated.crowd([1.0] * 2, n_tasks)
    assert accuracy(crowd, [simulated.texts(crowd), dict(enumerate(simulated.vectors(crowd)))]) == 1


def test_all_forms_of_features_agree():
    vectors = simulated.vectors(PAIRS)
    mapping = dict(reversed(list(enumerate(vectors.tolist()))))
    forms = [vectors.tolist(), mapping, [mapping], ReusableFeatures(mapping)]
    expected = AEFN().fit(*PAIRS[:3], vectors).probabilities_
    assert all(np.array_equal(AEFN().fit(*PAIRS[:3], form).probabilities_, expected) for form in forms)


def test_pandas_objects_are_aligned_by_their_index():
    pandas = pytest.importorskip("pandas")
    texts, vectors = simulated.texts(PAIRS), simulated.vectors(PAIRS)
    table = pandas.DataFrame(vectors).assign(text=pandas.Series(texts))[::-1]
    for ours, theirs in ((texts, table["text"]), ([dict(enumerate(vectors)), texts], table)):
        expected = AEFN().fit(*PAIRS[:3], ours).probabilities_
        assert AEFN().fit(*map(pandas.Series, PAIRS[:3]), theirs).probabilities_ == pytest.approx(
            expected, abs=1e-4
        )


def test_a_table_that_is_not_indexed_by_task_is_refused():
    pandas = pytest.importorskip("pandas")
    with pytest.raises(ValueError, match="Index it by task"):
        AEFN().fit([1, 2, 3], ["a1"] * 3, list("xyx"), pandas.Series(["one", "two", "three"]))


def test_an_answer_that_the_features_contradict_stands_but_is_disputed():
    crowd = simulated.crowd([0.9] * 3, 300)
    wrong = 1 - crowd.truth[-1]
    task, annotator, label = (column[:-2] for column in crowd[:3])
    label[-1] = wrong
    result = AEFN().fit(task, annotator, label, simulated.vectors(crowd, clue=2)).result_
    assert (result.answers[-1], result.status[-1]) == (wrong, "disputed")
    assert result.confidence[-1] < 0.5


@pytest.mark.parametrize("describe", [simulated.texts, simulated.vectors])
def test_specialists_are_heard_on_their_own_topics(describe):
    crowd = simulated.crowd([[0.95, 0.35]] * 3 + [[0.35, 0.95]] * 3, 900, n_classes=3, overlap=4)
    features = describe(crowd, clue=0)
    result = AEFN().fit(*crowd[:3], features).result_
    assert np.mean(result.answers == crowd.truth) > accuracy(crowd) + 0.04
    assert sum(component.size for component in result.components) == 900
    for index, skill in result.annotators[0].component_skills.items():
        assert (skill > 0.5) == (crowd.topic[result.components[index].examples[0]] == 0)
    assert len(result.annotators[0].component_skills) >= 2


@pytest.mark.parametrize("topics", [("goal match", "bank loan"), ("足球比赛", "银行贷款")])
def test_components_are_named_by_their_terms(topics):
    crowd = simulated.crowd([[0.9, 0.9]] * 3, 130)
    texts = {task: topics[topic] for task, topic in enumerate(crowd.topic)}
    components = AEFN().fit(*crowd[:3], texts).result_.components
    assert len(components) == 2
    for component in components:
        assert component.terms
        assert all(len(term) > 1 and term in texts[component.examples[0]] for term in component.terms)

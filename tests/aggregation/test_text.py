"""Fusion and selection of free text."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowd_consensus import AnnotatorStatus, TaskStatus
from crowd_consensus.simulation.text import transcripts
from crowd_consensus.structured import Auto, Fusion, Medoid
from crowd_consensus.structured.text import TextKind

SENTENCE = "one two three four five six seven eight nine ten"


def fit(*tasks, method=Auto):
    """Each task is a list of texts, or of tuples of entries, by annotators 0, 1, ..."""
    rows = [
        (task, who, (answer,) if isinstance(answer, str) else answer)
        for task, answers in enumerate(tasks)
        for who, answer in enumerate(answers)
    ]
    return method(kind=TextKind()).fit(*zip(*rows, strict=True)).result_


def errors(crowd, method):
    result = method(kind=crowd.kind).fit(crowd.task, crowd.annotator, crowd.answer).result_
    return 1 - np.mean(
        [crowd.kind.similarities_to(crowd.truth[task], [ours]) for task, ours in enumerate(result.answers)]
    )


@pytest.mark.parametrize(
    ("truth", "slips"),
    [
        ('Dr. Lee said: "It costs $3.50, doesn\'t it?"', [("Lee", "Li"), ("costs", "cost"), ("50", "15")]),
        (
            "A well-known  road\nleads home — slowly !",
            [("known", "worn"), ("leads ", ""), ("home", "us home")],
        ),
        ("今日は天気がとても良いですね。", [("天気", "電気"), ("とても", ""), ("良い", "酔い")]),
        ("我们用 Python 写了 3 个程序。", [("我们", "我门"), ("Python", "Pyton"), ("程序", "成序")]),
        ("วันนี้อากาศดีมากเลยครับ", [("นี้", "นี่"), ("มาก", "มา"), ("ครับ", "คับ")]),
        ("आज मौसम बहुत अच्छा है और हम घर पर हैं।", [("मौसम", "मोसम"), ("अच्छा", "अछा"), ("घर", "घड़")]),
        ("We love 😀 and cats, don't we", [("We love", "love"), ("😀", "😢"), (" we", " we all")]),
    ],
)
def test_each_slip_is_outvoted_and_the_writing_is_kept(truth, slips):
    assert fit([truth.replace(*slip) for slip in slips]).answers[0] == (truth,)


def test_case_and_punctuation_are_those_of_the_majority():
    answers = ["Yes, we saw Art in Rom.", "Yes, we saw Arts in Rome.", "yes we saw art in rome"]
    assert fit(answers).answers[0] == ("Yes, we saw Art in Rome.",)


def test_answers_that_differ_only_in_case_are_not_unanimous():
    result = fit(["new york", "New York", "New York"])
    assert (result.answers[0], result.status[0]) == (("New York",), TaskStatus.RESOLVED)


def test_of_short_answers_that_all_differ_the_closest_spelling_wins():
    assert fit(["Stome", "Stone", "Stones"]).answers[0] == ("Stone",)


def test_a_passage_that_the_most_central_answer_lacks_is_restored():
    def around(middle):
        return f"{SENTENCE} {SENTENCE} {middle} {SENTENCE} {SENTENCE}"

    slips = [("two", "too"), ("four", "for"), ("eight", "ate"), ("one", "won")]
    middles = ["a c d e f", "a b c d e f", "a b d e f", "a b c d e f"]
    answers = [around(middle).replace(*slip) for middle, slip in zip(middles, slips, strict=True)]
    assert fit([around(""), *answers]).answers[0] == (around("a b c d e f"),)


def test_translations_are_selected_whole():
    answers = [
        "First he gets a job offer from a company.",
        "He first receives a request from the firm.",
        "First he receives a request from a company.",
        "At the start, work is asked of him by a business.",
    ]
    result = fit(answers)
    assert (result.method, result.answers[0]) == ("medoid", (answers[2],))


def test_unrelated_answers_among_transcripts_are_not_mixed():
    answers = ["a remarkably big dog barks", "nobody is speaking in here", "I hear wonderful music today"]
    assert fit(*[[SENTENCE] * 3] * 5, answers).answers[5][0] in answers


def test_two_equally_trusted_transcripts_are_a_tie():
    answers = ["the cat sat on the mat all day long", "a kitten sat on the mat all day long"]
    result = fit(answers)
    assert result.answers[0][0] in answers
    assert result.status[0] == TaskStatus.DISPUTED


def test_fusion_makes_fewer_errors_than_selection():
    crowd = transcripts(60, 0)
    assert errors(crowd, Auto) < 0.6 * errors(crowd, Medoid)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("one two three", "leaves out 70% of words"),
        ("one 2 3 4 5 6 7 8 nine ten", "gets 70% of words wrong"),
        (" um uh ".join(SENTENCE.split()), "adds 180% more words"),
        ("no idea", "100% of their answers are unlike anyone else's"),
    ],
)
def test_a_novice_is_told_what_they_do_wrong(answer, reason):
    others = [f"{task} " * 10 for task in range(30)]
    novice = fit(*[[SENTENCE] * 3 + [answer]] * 15, *[[other] * 3 for other in others]).annotators[3]
    assert (novice.status, novice.reason) == (AnnotatorStatus.NOVICE, reason)


@pytest.mark.soak
def test_transcripts_of_a_hundred_thousand_words():
    assert errors(transcripts(1, 0, n_sentences=10_000), Auto) < 0.03


texts = st.lists(st.text("ab 你好.,'\n😀", max_size=12), max_size=2).map(tuple)


@settings(max_examples=150)
@given(st.lists(st.lists(texts, min_size=1, max_size=4), min_size=1, max_size=3))
def test_any_answers_give_a_text_made_of_what_was_written(tasks):
    for answers, consensus in zip(tasks, fit(*tasks, method=Fusion).answers, strict=True):
        written = ["".join(answer).strip() for answer in answers]
        assert set("".join(consensus)) <= {" ", "\n", *"".join(written)}
        assert consensus or not all(written)

"""Fusion of spans."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowd_consensus import AnnotatorStatus
from crowd_consensus.simulation.spans import entities, nested_entities
from crowd_consensus.structured import Auto, Medoid
from crowd_consensus.structured.kind import Region
from crowd_consensus.structured.spans import Span, SpanKind


def marked(start, end, *labels):
    return Region(Span(start, end), labels)


def fit(*tasks, texts=None):
    """Each task is a list of answers, by annotators 0, 1, ..."""
    rows = [
        (task, who, tuple(answer)) for task, answers in enumerate(tasks) for who, answer in enumerate(answers)
    ]
    return Auto(kind=SpanKind()).fit(*zip(*rows, strict=True), texts).result_


def fit_crowd(crowd, method=Auto):
    return method(kind=crowd.kind).fit(crowd.task, crowd.annotator, crowd.answer, crowd.texts).result_


def exact_f1(crowd, result):
    pairs = [(set(ours), set(crowd.truth[task])) for task, ours in enumerate(result.answers)]
    return (
        2 * sum(len(ours & true) for ours, true in pairs) / sum(len(ours) + len(true) for ours, true in pairs)
    )


A, B, C = marked(0, 4, "x"), marked(10, 14, "x"), marked(20, 24, "y")


def test_the_consensus_holds_spans_that_no_one_answer_has_together():
    result = fit([[A, B], [B, C], [C, A]])
    assert result.answers[0] == (A, B, C)
    assert [set(support.drawn) for support in result.supports[0]] == [
        {(0, 0), (2, 1)},
        {(0, 1), (1, 0)},
        {(1, 1), (2, 0)},
    ]


def test_rival_boundaries_give_one_span():
    assert fit([[A], [A], [marked(0, 8, "x")], [marked(0, 8, "x")], [A]]).answers[0] == (A,)


def test_a_region_survives_when_no_two_agree_on_its_boundaries():
    (kept,) = fit([[marked(start, 40 + start, "x")] for start in range(3)]).answers[0]
    assert kept == marked(1, 41, "x")


@pytest.mark.parametrize("other", [marked(0, 2, "y"), marked(0, 2, "x"), marked(2, 9, "y")])
def test_spans_that_people_draw_together_may_nest_and_overlap(other):
    assert set(fit([[A, other], [A, other], [A, B]]).answers[0]) == {A, other}


def test_nesting_is_learned_as_a_habit():
    inner = marked(0, 2, "y")
    split = [[A], [A], [inner], [inner]]
    assert len(fit(split).answers[0]) == 1
    assert set(fit(split, *[[[A, inner]] * 4] * 5).answers[0]) == {A, inner}


def test_several_labels_stay_on_one_region_or_on_one_each_as_they_were_drawn():
    both, second = marked(0, 4, "x", "y"), marked(0, 4, "y")
    assert fit([[both], [both], [marked(0, 4, "x", "z")]]).answers[0] == (both,)
    assert fit([[A, second], [second, A], [A]]).answers[0] == (A, second)
    assert fit([[both], [A], [A]]).answers[0] == (A,)


def test_spans_on_different_items_are_different_regions():
    elsewhere = A._replace(item=1)
    assert fit([[A, elsewhere], [A, elsewhere], [A]]).answers[0] == (A, elsewhere)


def test_lone_spans_are_kept_where_people_overlook_and_dropped_where_they_invent():
    def crowd(draw):
        places = [marked(10 * place, 10 * place + 4, "x") for place in range(20)]
        return [[[A] + [span for span in places[1:] if draw(span)] for _ in range(3)] for _ in range(30)]

    def share_of_lone_spans_kept(tasks):
        kept = [
            span in consensus
            for answers, consensus in zip(tasks, fit(*tasks).answers, strict=True)
            for span in set().union(*answers)
            if sum(span in answer for answer in answers) == 1
        ]
        return np.mean(kept)

    random = np.random.default_rng(0)
    assert share_of_lone_spans_kept(crowd(lambda span: random.random() < 0.5)) > 0.9
    assert (
        share_of_lone_spans_kept(
            crowd(lambda span: random.random() < (0.97 if span.geometry.end < 80 else 0.05))
        )
        < 0.1
    )


def test_how_a_phrase_was_labelled_elsewhere_settles_a_split_vote():
    place, person = marked(3, 8, "place"), marked(3, 8, "person")
    texts = {task: "to Paris" if task % 2 else "by Plato" for task in range(12)}
    tasks = [[[place if task % 2 else person]] * 2 for task in range(10)] + [[[place], [person]]] * 2
    assert list(fit(*tasks, texts=texts).answers[10:]) == [(person,), (place,)]


@pytest.mark.parametrize("simulate", [entities, nested_entities])
def test_fusion_beats_selection_and_knows_which_spans_are_doubtful(simulate):
    crowd = simulate(80, 0)
    result = fit_crowd(crowd)
    assert exact_f1(crowd, result) > exact_f1(crowd, fit_crowd(crowd, Medoid)) + 0.02
    confidence = {True: [], False: []}
    for task, (answer, supports) in enumerate(zip(result.answers, result.supports, strict=True)):
        for region, support in zip(answer, supports, strict=True):
            confidence[region in crowd.truth[task]].append(support.confidence)
    assert np.mean(confidence[True]) > np.mean(confidence[False]) + 0.1


def test_a_novice_is_told_what_they_do_wrong():
    truth = [marked(10 * place, 10 * place + 4, "x") for place in range(5)]
    novice = fit(*[[truth, truth, truth, truth[:1]]] * 30).annotators[3]
    assert (novice.status, novice.reason) == (AnnotatorStatus.NOVICE, "misses 80% of regions")


def test_a_thousand_labels():
    truth = [marked(10 * place, 10 * place + 4, f"label {place}") for place in range(1000)]
    shifted = [span._replace(labels=other.labels) for span, other in zip(truth, reversed(truth), strict=True)]
    assert fit([truth, truth, shifted]).answers[0] == tuple(truth)


@pytest.mark.soak
def test_documents_of_a_hundred_thousand_words():
    crowd = entities(2, 0, n_words=100_000)
    assert exact_f1(crowd, fit_crowd(crowd)) > 0.9


regions = st.builds(
    lambda start, length, labels: marked(start, start + length, *sorted(labels)),
    st.integers(0, 12),
    st.integers(1, 6),
    st.sets(st.sampled_from("xyz"), max_size=2),
)


@settings(max_examples=120)
@given(
    st.lists(st.lists(st.lists(regions, max_size=4), min_size=1, max_size=4), min_size=1, max_size=3),
    st.text(max_size=15),
)
def test_any_answers_give_drawn_spans_in_any_order(tasks, text):
    result = fit(*tasks, texts={0: text})
    turned = fit(*[[answer[::-1] for answer in answers] for answers in tasks], texts={0: text})
    for answers, consensus, supports, other in zip(
        tasks, result.answers, result.supports, turned.answers, strict=True
    ):
        drawn = [{region.geometry for region in answer} for answer in answers]
        assert set.intersection(*drawn) <= {region.geometry for region in consensus} <= set.union(*drawn)
        assert {region.geometry for region in other} == {region.geometry for region in consensus}
        assert all(0 <= support.confidence <= 1 for support in supports)

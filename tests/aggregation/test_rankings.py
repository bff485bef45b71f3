import re

import numpy as np
import pytest
from scipy.stats import kendalltau

from crowd_consensus import AnnotatorStatus
from crowd_consensus.simulation.rankings import rankings
from crowd_consensus.structured import Fusion
from crowd_consensus.structured.rankings import RankingKind


def similarity(first, second):
    return RankingKind().similarities([first, second])[0, 1]


def fuse(*answers):
    return Fusion(kind=RankingKind()).fit([1] * len(answers), range(len(answers)), answers).labels_[0]


@pytest.mark.parametrize("n_items", [2, 10, 2000])
def test_full_rankings_are_compared_by_kendalls_tau(n_items):
    order = np.random.default_rng(0).permutation(n_items)
    tau = kendalltau(np.arange(n_items), order).statistic
    first, second = ({"rank": list(map(str, items))} for items in (range(n_items), order))
    assert similarity(first, second) == pytest.approx((tau + 1) / 2)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"top": "abc"}, {"top": "abd"}, 2 / 3),
        ({"top": "abc"}, {"top": "xyz"}, 0),
        ({"good": "ab", "bad": "cd"}, {"good": "ab", "bad": "dc"}, 1 / 2),
        ({"good": "ab", "bad": "cd"}, {"good": "abc", "bad": "d"}, 3 / 4),
        ({"good": "a", "bad": ""}, {"good": "a"}, 1),
        ({"good": ""}, {}, 1),
        ({"good": "a"}, {}, 0),
    ],
)
def test_partial_lists_and_buckets_are_compared_by_placement_and_order(first, second, expected):
    assert similarity(first, second) == pytest.approx(expected)


def test_fusion_finds_an_order_that_nobody_gave():
    assert fuse({"rank": "bacdef"}, {"rank": "abdcef"}, {"rank": "abcdfe"}) == {"rank": tuple("abcdef")}


def test_fusion_votes_on_each_items_bucket_and_on_leaving_it_out():
    fused = fuse({"good": "abx", "bad": "cd"}, {"good": "aby", "bad": "cd"}, {"good": "abc", "bad": "d"})
    assert fused == {"good": ("a", "b"), "bad": ("c", "d")}


def test_someone_who_ranks_backwards_has_a_negative_skill():
    crowd = rankings(30, 0)
    answers = [
        {"rank": answer["rank"][::-1]} if who == 0 else answer
        for who, answer in zip(crowd.annotator, crowd.answer, strict=True)
    ]
    backwards = Fusion(kind=crowd.kind).fit(crowd.task, crowd.annotator, answers).annotators_[0]
    assert backwards.skill < -0.5
    assert backwards.status is AnnotatorStatus.NOVICE
    assert re.fullmatch(r"reverses [89]\d% of pairs", backwards.reason)

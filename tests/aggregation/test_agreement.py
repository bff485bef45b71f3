import krippendorff
import numpy as np
import pytest

from crowd_consensus import agreement
from crowd_consensus.votes import Votes

ALPHAS = {
    "nominal": agreement.nominal_alpha,
    "ordinal": agreement.ordinal_alpha,
    "interval": agreement.interval_alpha,
}


def index(task, annotator, label):
    votes = Votes.index(task, annotator, label)
    return votes, np.asarray(label)[votes.row]


def sparse_table(seed):
    """Annotators by tasks, with gaps, uneven steps between values and some tasks answered once."""
    rng = np.random.default_rng(seed)
    level = np.where(rng.random((5, 60)) < 0.6, rng.integers(5, size=60), rng.integers(5, size=(5, 60)))
    table = np.where(rng.random((5, 60)) < 0.5, np.array([0, 1, 4, 5, 20])[level], np.nan)
    annotator, task = np.nonzero(~np.isnan(table))
    return table, *index(task, annotator, table[annotator, task].astype(int))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("level", ALPHAS)
def test_alpha_matches_the_krippendorff_package(level, seed):
    table, votes, label = sparse_table(seed)
    assert ALPHAS[level](votes, label) == pytest.approx(krippendorff.alpha(table, level_of_measurement=level))


def test_alpha_from_similarities_matches_the_krippendorff_package():
    table, votes, label = sparse_table(0)
    by_task = agreement.pair_agreement(votes, lambda first, second: 1.0 * (label[first] == label[second]))
    paired = label[votes.overlap[votes.task] > 1]
    expected = np.not_equal.outer(paired, paired).sum() / (len(paired) * (len(paired) - 1))
    assert agreement.agreement_alpha(by_task, votes.overlap, expected) == pytest.approx(
        krippendorff.alpha(table, level_of_measurement="nominal")
    )


@pytest.mark.parametrize("alpha", ALPHAS.values())
def test_alpha_is_undefined_without_overlap_or_variety(alpha):
    assert np.isnan(alpha(*index([1, 2], ["a", "b"], [0, 1])))
    assert np.isnan(alpha(*index([1, 1, 2, 2], list("abab"), [3, 3, 3, 3])))


def test_alpha_from_no_similarities_is_undefined():
    assert np.isnan(agreement.agreement_alpha(np.empty(0), np.empty(0), 0.5))


def test_interval_alpha_ignores_a_large_offset():
    _, votes, label = sparse_table(0)
    assert agreement.interval_alpha(votes, label + 1e12) == pytest.approx(
        agreement.interval_alpha(votes, label)
    )


def test_class_agreement_counts_only_pairs_of_different_annotators():
    votes, label = index([1, 1, 1, 2, 3, 3, 3, 4, 4], list("abcaaabaa"), [0, 0, 1, 1, 0, 1, 1, 0, 1])
    assert agreement.class_agreement(votes, label) == pytest.approx([1 / 3, 1, 1 / 2, 1])

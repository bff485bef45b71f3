"""How likely each cluster is a real region, from every annotator's recall and rate of false marks.

A real region has one of a few levels of visibility, and an annotator finds it with log-odds equal to their
own keenness plus that level. So misses are not independent: when one person overlooks a faint region, it is
no surprise that the next does too. As in capture-recapture, the overlap between annotators tells how many
lone marks real regions would leave, and what an annotator draws beyond that is false.
"""

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.shapes.clusters import Clusters, sum_by

VISIBILITY = np.array([-1.6, 0.0, 1.6])
"""Log-odds that are added for faint, ordinary and obvious regions, which are taken to be equally common."""
ROUNDS = 8
"""Few answers a task barely pin the rates down, and they drift if the fit runs on."""
WARM_UP_ROUNDS = 2
"""Keenness settles for this long before any cluster is judged."""
FIRST_GUESS_LONE, FIRST_GUESS_SHARED = 0.7, 0.95
"""Crowds miss regions far more often than they invent them."""
KEENNESS_VARIANCE = 2.0
"""How widely annotators' log-odds are expected to differ."""
PRIOR_FALSE_MARKS = 4.0
"""An annotator's rate of false marks starts as the crowd's, with the weight of this many."""
COINCIDENCE = 1.5
"""False marks coincide this much more than their rates suggest, because look-alikes fool several people."""
FALSE_RATE_LIMITS = (1e-4, 0.3)
"""Per real region. Past the upper limit, agreeing with others would count against a region."""
MAX_STEP = 2.0
"""In log-odds. Newton overshoots for an annotator who finds nearly everything."""


def existence(clusters: Clusters) -> Floats:
    """(n_clusters,) probabilities."""
    answers, task = clusters.answers, clusters.task
    n_tasks = len(clusters.marks.answer_starts) - 1
    evidence = answers.evidence[:, None]
    is_real: Floats = np.where(clusters.size > 1, FIRST_GUESS_SHARED, FIRST_GUESS_LONE)
    n_regions = sum_by(task, is_real, n_tasks)
    keenness = np.full(answers.n_annotators, 0.5)
    for done in range(ROUNDS):
        log_odds = keenness[answers.annotator, None] + VISIBILITY
        recall = _sigmoid(log_odds)
        log_unseen = sum_by(answers.task, evidence * np.log1p(-recall), n_tasks)
        log_if_real = log_unseen[task] + clusters.total((evidence * log_odds)[clusters.marks.answer])
        top = log_if_real.max(axis=1)
        level = np.exp(log_if_real - top[:, None])
        if done >= WARM_UP_ROUNDS:
            log_if_false = _log_if_false(clusters, is_real, n_regions)
            is_real = _sigmoid(top + np.log(level.mean(axis=1)) - log_if_false)

        # Regions that nobody found count as misses too.
        unseen = np.exp(log_unseen) / len(VISIBILITY)
        n_regions = sum_by(task, is_real, n_tasks) / np.maximum(1 - unseen.sum(axis=1), 0.1)
        by_level = sum_by(task, level * (is_real / level.sum(axis=1))[:, None], n_tasks)
        chances = evidence * (by_level + n_regions[:, None] * unseen)[answers.task]
        keenness = _updated_keenness(clusters, keenness, is_real, chances, recall)
    return is_real


def _log_if_false(clusters: Clusters, is_real: Floats, n_regions: Floats) -> Floats:
    """(n_clusters,) the log of how often false marks would form such a cluster, per real region."""
    answers = clusters.answers
    is_lone = clusters.size[clusters.of_mark] == 1
    # Counting shared marks too would feed back: each that is doubted makes the next look more doubtful.
    false_marks = clusters.by_annotator(is_lone * (1 - is_real[clusters.of_mark]))
    exposure = sum_by(answers.annotator, n_regions[answers.task], answers.n_annotators)
    usual = np.clip(false_marks.sum() / max(exposure.sum(), 1), *FALSE_RATE_LIMITS)
    rate = (false_marks + PRIOR_FALSE_MARKS) / (exposure + PRIOR_FALSE_MARKS / usual)
    log_rate = np.log(rate)[clusters.annotator]
    shared = np.minimum(log_rate + np.log(COINCIDENCE), np.log(FALSE_RATE_LIMITS[1]))
    return clusters.total(clusters.evidence * np.where(is_lone, log_rate, shared))


def _updated_keenness(
    clusters: Clusters, keenness: Floats, is_real: Floats, chances: Floats, recall: Floats
) -> Floats:
    """A Newton step, shrunk to the crowd's mean. `chances` and `recall` are (n_answers, n_levels)."""
    annotator, n_annotators = clusters.answers.annotator, len(keenness)
    found = clusters.by_annotator(clusters.evidence * is_real[clusters.of_mark])
    expected = sum_by(annotator, (chances * recall).sum(axis=1), n_annotators)
    information = sum_by(annotator, (chances * recall * (1 - recall)).sum(axis=1), n_annotators) + 1e-9
    observed = keenness + np.clip((found - expected) / information, -MAX_STEP, MAX_STEP)
    trust = KEENNESS_VARIANCE / (KEENNESS_VARIANCE + 1 / information)
    usual = np.average(observed, weights=trust)
    shrunk: Floats = usual + trust * (observed - usual)
    return shrunk


def _sigmoid(log_odds: Floats) -> Floats:
    return np.reciprocal(1 + np.exp(-np.clip(log_odds, -30, 30)))

"""How likely each cluster is a real region, from every annotator's recall and rate of false marks.

A real region has one of a few levels of visibility, and an annotator finds it with log-odds equal to their
own keenness plus that level. So misses are not independent: when one person overlooks a faint region, it is
no surprise that the next does too. As in capture-recapture, the overlap between annotators tells how many
lone marks real regions would leave, and what an annotator draws beyond that is false.
"""

import numpy as np

from crowd_consensus.arrays import Floats, Mask
from crowd_consensus.groups import sum_by
from crowd_consensus.structured.shapes.clusters import Clusters

_VISIBILITY = np.array([-1.0, 0.0, 1.0])
"""Faint, ordinary and obvious regions, which are taken to be equally common."""
_MIN_SPREAD, _MAX_SPREAD = 0.3, 1.8
"""The log-odds between those levels. It starts wide, as real crowds need, and narrows if nothing is faint."""
_SPREAD_STEP = 6.0
"""Times Newton's step, which falls far short because each region's level is unknown."""
_ROUNDS = 9
"""Few answers a task barely pin the rates down, and they drift if the fit runs on."""
_WARM_UP_ROUNDS = 2
"""Keenness settles for this long before any cluster is judged."""
_KEENNESS_VARIANCE = 2.0
"""How widely annotators' log-odds are expected to differ."""
_MAX_STEP = 2.0
"""In log-odds. Newton overshoots for an annotator who finds nearly everything."""
_PRIOR_MARKS = 5.0
"""Each of an annotator's rates starts as the crowd's, with the weight of this many marks."""
_COINCIDENCE = 1.5
"""False marks coincide this much more than their rates suggest, because look-alikes fool several people."""
_MIN_FALSE_RATE, _MAX_FALSE_RATE = 1e-4, 0.3
"""Per real region. Past the maximum, agreeing with others would count against a region."""
_ASTRAY = 0.3
"""Scales the probability for someone who found nothing that others agree on: they marked the wrong thing."""

_FIRST_GUESS_LONE, _FIRST_GUESS_SHARED = 0.8, 0.95
"""Crowds miss regions far more often than they invent them."""
_USUAL_RECALL = 0.6
"""Assumed until three people's answers to a task show better."""
_INDEPENDENCE = 0.4
"""In the first guess a miss counts this much, because people overlook the same regions."""


def existence(clusters: Clusters) -> Floats:
    """(n_clusters,) probabilities."""
    answers, task = clusters.answers, clusters.task
    n_tasks, evidence = answers.n_tasks, answers.evidence[:, None]
    is_real: Floats = _first_guess(clusters)
    n_regions = sum_by(task, is_real, n_tasks)
    keenness = np.full(answers.n_annotators, np.log(_USUAL_RECALL / (1 - _USUAL_RECALL)))
    spread = _MAX_SPREAD
    for done in range(_ROUNDS):
        log_odds = keenness[answers.annotator, None] + spread * _VISIBILITY
        recall = _sigmoid(log_odds)
        log_unseen = sum_by(answers.task, evidence * np.log1p(-recall), n_tasks)
        log_if_real = log_unseen[task] + clusters.total((evidence * log_odds)[clusters.marks.answer])
        top = log_if_real.max(axis=1)
        level = np.exp(log_if_real - top[:, None])
        if done >= _WARM_UP_ROUNDS:
            log_if_false = _log_if_false(clusters, is_real, n_regions)
            is_real = _sigmoid(top + np.log(level.mean(axis=1)) - log_if_false)

        # Regions that nobody found count as misses too.
        unseen = np.exp(log_unseen) / len(_VISIBILITY)
        n_regions = sum_by(task, is_real, n_tasks) / np.maximum(1 - unseen.sum(axis=1), 0.1)
        level *= (is_real / level.sum(axis=1))[:, None]
        chances = evidence * (sum_by(task, level, n_tasks) + n_regions[:, None] * unseen)[answers.task]
        spread = _updated_spread(spread, clusters.total(clusters.evidence) @ level, chances, recall)
        keenness = _updated_keenness(clusters, keenness, is_real, chances, recall)
    return np.where(_is_astray(clusters), _ASTRAY * is_real, is_real)


def _is_astray(clusters: Clusters) -> Mask:
    """The marks of answers that match nobody's, on tasks where others match each other."""
    is_shared = clusters.size > 1
    matches = sum_by(clusters.marks.answer, 1.0 * is_shared[clusters.of_mark])
    others_match = sum_by(clusters.task, 1.0 * is_shared) > 0
    is_astray: Mask = (matches[clusters.marks.answer[clusters.lead]] == 0) & others_match[clusters.task]
    return is_astray


def _first_guess(clusters: Clusters) -> Floats:
    """An annotator's lone marks start as real only as far as their colleagues' misses can explain them."""
    answers, company = clusters.answers, clusters.size[clusters.of_mark]
    is_shared = clusters.size > 1
    n_shared = sum_by(clusters.task, 1.0 * is_shared, answers.n_tasks)[answers.task]
    # Recall is taken on regions that two others marked, where no false mark can distort it.
    found = clusters.by_annotator(1.0 * (company > 2))
    chances = answers.by_annotator(n_shared) - clusters.by_annotator(1.0 * (company == 2))
    recall = _shrunk(found, chances, _shrunk(found.sum(), chances.sum(), _USUAL_RECALL))[answers.annotator]

    log_miss = _INDEPENDENCE * answers.evidence * np.log1p(-recall)
    others_miss = np.exp(sum_by(answers.task, log_miss)[answers.task] - log_miss)
    explained = answers.by_annotator(n_shared * recall * others_miss)
    lone = clusters.by_annotator(clusters.evidence * (company == 1))
    share = np.minimum(_shrunk(explained, lone, _FIRST_GUESS_LONE), _FIRST_GUESS_LONE)
    return np.where(is_shared, _FIRST_GUESS_SHARED, share[clusters.annotator[clusters.lead]])


def _log_if_false(clusters: Clusters, is_real: Floats, n_regions: Floats) -> Floats:
    """(n_clusters,) the log of how often false marks would form such a cluster, per real region."""
    answers, is_lone = clusters.answers, clusters.size[clusters.of_mark] == 1
    # Counting shared marks too would feed back: each that is doubted makes the next look more doubtful.
    false_marks = clusters.by_annotator(clusters.evidence * is_lone * (1 - is_real[clusters.of_mark]))
    exposure = answers.by_annotator(answers.evidence * n_regions[answers.task])
    usual = np.clip(false_marks.sum() / max(exposure.sum(), 1), _MIN_FALSE_RATE, _MAX_FALSE_RATE)
    rate = ((false_marks + _PRIOR_MARKS) / (exposure + _PRIOR_MARKS / usual))[clusters.annotator]
    rate = np.where(is_lone, rate, np.minimum(_COINCIDENCE * rate, _MAX_FALSE_RATE))
    return clusters.total(clusters.evidence * np.log(rate))


def _updated_keenness(
    clusters: Clusters, keenness: Floats, is_real: Floats, chances: Floats, recall: Floats
) -> Floats:
    """A Newton step, shrunk to the crowd's mean. `chances` and `recall` are (n_answers, n_levels)."""
    found = clusters.by_annotator(clusters.evidence * is_real[clusters.of_mark])
    expected = clusters.answers.by_annotator((chances * recall).sum(axis=1))
    information = clusters.answers.by_annotator((chances * recall * (1 - recall)).sum(axis=1)) + 1e-9
    observed = keenness + np.clip((found - expected) / information, -_MAX_STEP, _MAX_STEP)
    trust = _KEENNESS_VARIANCE / (_KEENNESS_VARIANCE + 1 / information)
    usual = np.average(observed, weights=trust)
    shrunk: Floats = usual + trust * (observed - usual)
    return shrunk


def _updated_spread(spread: float, found: Floats, chances: Floats, recall: Floats) -> float:
    """`found` is (n_levels,), the marks on regions of each level."""
    slope = (found - (chances * recall).sum(axis=0)) @ _VISIBILITY
    information = (chances * recall * (1 - recall)).sum(axis=0) @ _VISIBILITY**2 + _PRIOR_MARKS
    return float(np.clip(spread + _SPREAD_STEP * slope / information, _MIN_SPREAD, _MAX_SPREAD))


def _shrunk(count: Floats, out_of: Floats, usual: Floats | float) -> Floats:
    rate: Floats = (count + _PRIOR_MARKS * usual) / (out_of + _PRIOR_MARKS)
    return rate


def _sigmoid(log_odds: Floats) -> Floats:
    probability: Floats = 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))
    return probability

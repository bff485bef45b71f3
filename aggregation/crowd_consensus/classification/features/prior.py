"""How much likelier a task's features make each class."""

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.classification.em import TINY, normalize, softmax
from crowd_consensus.classification.features.predictors import Predictor
from crowd_consensus.classification.features.task_features import TaskFeatures

# A few slopes need no more than this many tasks times classes.
_CALIBRATION_SIZE = 100_000
_LEAST_CALIBRATION_TASKS = 1000
_CALIBRATION_ROUNDS = 20
_BALANCING_ROUNDS = 5
_MAX_STEP = 0.5
# Keeps a chance fit on a few dozen tasks from counting for much.
_SLOPE_PENALTY = 5
# Classes are predicted in batches, to bound the table of terms by classes.
_CLASSES_AT_ONCE = 32
# No features are trusted beyond these log odds.
_MAX_LOGIT = 15


def feature_likelihood(features: TaskFeatures, posterior: Floats) -> Floats:
    """(n_tasks, n_classes) ratios to the class shares, which are 1 where the features predict nothing."""
    target = (posterior - posterior.mean(axis=0, dtype=float)).astype(np.float32)
    scores = [_score(predictor, target) for predictor in features.predictors]
    sample = features.sample_order[: max(_CALIBRATION_SIZE // target.shape[1], _LEAST_CALIBRATION_TASKS)]
    shares = normalize(posterior.sum(axis=0, dtype=float) + 1)
    slopes = _fit_slopes([score[sample] for score in scores], posterior[sample] / shares + TINY, shares)

    logits = np.zeros_like(target)
    for slope, score in zip(slopes.tolist(), scores, strict=True):
        logits += slope * score
    likelihood: Floats = np.exp(logits.clip(-_MAX_LOGIT, _MAX_LOGIT, out=logits), out=logits)
    # Features move probability between tasks. They must leave the classes' shares as they are.
    balance = np.ones_like(shares)
    for _ in range(_BALANCING_ROUNDS):
        balance /= normalize(likelihood[sample] * balance * shares).mean(axis=0) / shares
    likelihood *= balance.astype(np.float32)
    return likelihood


def _score(predictor: Predictor, target: Floats) -> Floats:
    """Leave-one-out predictions with a mean of 0 and a variance of at most 1."""
    score = np.empty_like(target)
    for start in range(0, target.shape[1], _CLASSES_AT_ONCE):
        batch = slice(start, start + _CLASSES_AT_ONCE)
        score[:, batch] = predictor.leave_one_out(target[:, batch])
    score -= score.mean(axis=0)
    score /= np.linalg.norm(score) / np.sqrt(score.size) + np.finfo(np.float32).eps
    return score


def _fit_slopes(scores: list[Floats], likelihood: Floats, shares: Floats) -> Floats:
    """The slopes, none negative, of the softmax prior under which the answers are likeliest.

    Each round is an E-step and then one Newton step for each slope in turn.
    """
    slopes = np.zeros(len(scores))
    logits = np.tile(np.log(shares), (len(likelihood), 1))
    for _ in range(_CALIBRATION_ROUNDS):
        for index, score in enumerate(scores):
            prior = softmax(logits)
            posterior = normalize(prior * likelihood)
            expected = np.einsum("ij,ij->i", prior, score)
            gradient = np.einsum("ij,ij->", posterior - prior, score) - _SLOPE_PENALTY * slopes[index]
            curvature = np.einsum("ij,ij,ij->", prior, score, score) - expected @ expected + _SLOPE_PENALTY
            change = max(np.clip(gradient / curvature, -_MAX_STEP, _MAX_STEP), -slopes[index])
            slopes[index] += change
            logits += change * score
        prior = softmax(logits)
        logits += np.log((normalize(prior * likelihood).sum(axis=0) + 1) / (prior.sum(axis=0) + 1))
    return slopes

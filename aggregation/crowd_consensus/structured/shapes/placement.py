"""Where each cluster lies, learning how far off each annotator's hand is and how much it shakes."""

import numpy as np

from crowd_consensus.arrays import Floats
from crowd_consensus.structured.shapes.clusters import Clusters

_ROUNDS = 6
_TAIL = 4.0
"""Degrees of freedom of the Student-t errors: a stray edge counts for little, the others in full."""
_PRIOR_OFFSETS = 10.0
"""An annotator's offset starts at none, with the weight of this many marks."""
_PRIOR_VARIANCES = 2.0
"""An annotator's variance starts as the crowd's, with the weight of this many marks."""
_SHARPNESS = 1.5
"""Weights go with the variance to minus this power, because shrinking understates how people differ."""


def fuse_coordinates(clusters: Clusters, coordinates: Floats, size: Floats | None = None) -> Floats:
    """(n_clusters, k) from the marks' (n_marks, k) coordinates, all in one unit of length.

    A coordinate is the true one, plus the annotator's offset, plus noise with the annotator's variance.
    Both grow with the root of the region's `size`, (n_marks, k): a hand errs in pixels, an eye in proportion.
    """
    cluster, annotator = clusters.of_mark, clusters.annotator
    origin = coordinates[clusters.lead]
    unit = np.ones_like(origin) if size is None else np.sqrt(clusters.total(size) / clusters.size[:, None])
    unit = np.maximum(unit, 1e-9)
    seen = (coordinates - origin[cluster]) / unit[cluster]
    # Marks that coincide were most likely accepted as suggested: they say nothing of a hand, and stay put.
    is_spread = clusters.total(np.abs(seen).sum(axis=1)) > 0
    if not is_spread.any():
        return origin
    trust = (clusters.evidence * is_spread[cluster])[:, None]

    offset = np.zeros((clusters.answers.n_annotators, seen.shape[1]))
    variance = np.ones(len(offset))
    inlier = np.ones_like(seen)
    prior = np.sqrt(clusters.weight)[:, None]
    for _ in range(_ROUNDS):
        weight = prior * inlier / variance[annotator, None]
        total = clusters.total(weight)[cluster]
        corrected = seen - offset[annotator]
        residual = corrected - clusters.total(weight * corrected)[cluster] / total
        # A mark pulls the mean towards itself, so only this share of its residual is news.
        freedom = 1 - weight / total
        squares = clusters.by_annotator((trust * inlier * residual**2).mean(axis=1))
        counts = clusters.by_annotator((trust * freedom).mean(axis=1))
        usual = max(squares.sum() / max(counts.sum(), 1e-9), 1e-18)
        variance = (squares + _PRIOR_VARIANCES * usual) / (counts + _PRIOR_VARIANCES)
        inlier = (_TAIL + 1) / (_TAIL + residual**2 / variance[annotator, None] + 1 - freedom)
        news = clusters.by_annotator(trust * inlier * freedom)
        offset = (offset * news + clusters.by_annotator(trust * inlier * residual)) / (news + _PRIOR_OFFSETS)

    weight = prior * inlier * (variance / usual)[annotator, None] ** -_SHARPNESS
    shift = clusters.total(weight * (seen - offset[annotator])) / clusters.total(weight)
    fused: Floats = origin + (is_spread | (clusters.size == 1))[:, None] * unit * shift
    return fused

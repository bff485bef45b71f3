"""Groups of tasks with similar features."""

import warnings

import numpy as np
from scipy import sparse

from crowd_consensus.arrays import Floats, Indices, Mask

MAX_COMPONENTS = 5

# A smaller component says too little about anybody's skill.
_TASKS_PER_COMPONENT = 60
_SAMPLE_SIZE = 5000
_N_DIMENSIONS = 8
_N_SEED_CANDIDATES = 200
_N_TERMS = 5


class Components:
    def __init__(self, group: Indices, typicality: Floats) -> None:
        """Number the groups (n_tasks,) that have tasks, largest first."""
        sizes = np.bincount(group)
        self.of_task: Indices = np.argsort(np.argsort(-sizes, kind="stable"))[group]
        self.count = int(np.count_nonzero(sizes))
        self.typicality = typicality
        """(n_tasks,): higher for better examples of their component."""


def find_components(
    topics: sparse.csr_array | None, vectors: list[Floats], sample_order: Indices
) -> Components | None:
    """Run k-means on the features' main directions. Return None if there are too few tasks."""
    n_components = min(MAX_COMPONENTS, len(sample_order) // _TASKS_PER_COMPONENT)
    if n_components < 2:
        return None
    from scipy.cluster.vq import kmeans2, vq

    sample = sample_order[:_SAMPLE_SIZE]
    parts = [_project(matrix, sample) / np.sqrt(min(matrix.shape[1], _N_DIMENSIONS)) for matrix in vectors]
    if topics is not None and topics.nnz:
        projected = _project(topics, sample)
        parts.append(projected / (np.linalg.norm(projected, axis=1, keepdims=True) + np.finfo(float).eps))
    if not parts:
        return None
    points = np.hstack(parts)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # An empty group is dropped below.
        centres, _ = kmeans2(points[sample], _spread_seeds(points[sample], n_components), 20, minit="matrix")
    group, distance = vq(points, centres)
    components = Components(group, -distance)
    return components if components.count > 1 else None


def top_terms(topics: sparse.csr_array, inside: Mask) -> Indices:
    """The columns that most set the tasks `inside` apart from the others."""
    contrast = topics.T @ np.where(inside, 1 / inside.sum(), -1 / max((~inside).sum(), 1))
    best = np.argsort(-contrast, kind="stable")[:_N_TERMS]
    return np.asarray(best[contrast[best] > 0])


def _project(matrix: Floats | sparse.csr_array, sample: Indices) -> Floats:
    """Coordinates along the sample's first singular vectors, found by subspace iteration."""
    rows = matrix[sample]
    # A start made of the rows themselves does not depend on the order of the columns.
    weights = np.random.default_rng(0).normal(size=(len(sample), _N_DIMENSIONS))
    for _ in range(10):
        directions = rows.T @ weights
        weights = np.linalg.qr(rows @ directions)[0]
    directions = rows.T @ weights
    return np.asarray(matrix @ np.linalg.svd(directions, full_matrices=False)[0])


def _spread_seeds(points: Floats, n_seeds: int) -> Floats:
    """Greedy seeds that each bring the points closest. Unlike random ones, they survive new tasks."""
    candidates = points[:_N_SEED_CANDIDATES]
    distances = np.square(candidates[:, None] - candidates).sum(axis=2)
    nearest, seeds = np.full(len(candidates), np.inf), []
    for _ in range(n_seeds):
        seeds.append(np.minimum(distances, nearest).sum(axis=1).argmin())
        nearest = np.minimum(nearest, distances[seeds[-1]])
    return candidates[seeds]

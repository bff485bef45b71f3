"""Predict each task's class from its features and the other tasks' posteriors, never from its own.

Both predictors are linear in the posteriors, so leaving a task out is exact and needs no folds.
"""

from typing import Protocol

import numpy as np
from scipy import sparse

from crowd_consensus.arrays import Floats, Indices
from crowd_consensus.classification.features.terms import document_frequency

# A term starts with this many tasks of no particular class.
_TERM_SHRINKAGE = 8
_RIDGE_PENALTY = 0.5
# Directions of the kernel that are weaker than this are rounding errors.
_LEAST_EIGENVALUE = 1e-3


class Predictor(Protocol):
    def leave_one_out(self, target: Floats) -> Floats:
        """Predict each row of a centred target (n_tasks, n) from the other rows."""


class TermAverages:
    """Each term votes the shrunken mean of the other tasks that hold it, much as in naive Bayes."""

    def __init__(self, table: sparse.csr_array) -> None:
        self._table = table
        self._holds = sparse.csr_array((np.ones(table.nnz), table.indices, table.indptr), table.shape)
        self._share = 1 / (document_frequency(table) - 1 + _TERM_SHRINKAGE)
        self._own_share = table @ self._share

    def leave_one_out(self, target: Floats) -> Floats:
        means = (self._holds.T @ target) * self._share[:, None]
        return np.asarray(self._table @ means - self._own_share[:, None] * target)


class KernelRidge:
    """Ridge regression with a Gaussian kernel, spanned by a sample of the tasks (Nystroem's method)."""

    def __init__(self, vectors: Floats, landmarks: Indices) -> None:
        spread = vectors.std(axis=0) + np.finfo(np.float32).eps
        points = ((vectors - vectors.mean(axis=0)) / (spread * np.sqrt(vectors.shape[1]))).astype(np.float32)
        half_norm = np.einsum("ij,ij->i", points, points) / 2
        kernel = points @ points[landmarks].T
        kernel -= half_norm[:, None]
        kernel -= half_norm[landmarks]
        np.exp(kernel, out=kernel)

        values, directions = np.linalg.eigh(kernel[landmarks].astype(float))
        is_kept = values > _LEAST_EIGENVALUE
        kernel -= kernel.mean(axis=0, dtype=float).astype(np.float32)
        design = kernel @ (directions[:, is_kept] / np.sqrt(values[is_kept])).astype(np.float32)
        values, directions = np.linalg.eigh((design.T @ design).astype(float))
        # The fitted values are `basis @ basis.T @ target`.
        self._basis = design @ (directions / np.sqrt(np.maximum(values, 0) + _RIDGE_PENALTY)).astype(
            np.float32
        )
        self._leverage = np.einsum("ij,ij->i", self._basis, self._basis)[:, None]

    def leave_one_out(self, target: Floats) -> Floats:
        fitted = self._basis @ (self._basis.T @ target)
        return np.asarray((fitted - self._leverage * target) / (1 - self._leverage))

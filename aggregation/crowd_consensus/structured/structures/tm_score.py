"""The superposition that maximises TM-score (Zhang and Skolnick, 2004), for many pairs at once.

From each of several fragments, a weighted least-squares fit alternates with reweighting the residues by how
well they fit, which never lowers the score. Only the most promising starts are followed to the end.
"""

import numpy as np

from crowd_consensus.arrays import Floats, Mask

_FRAGMENTS = np.array(
    [(start / parts, (start + 1) / parts) for parts in (1, 2, 4, 8) for start in range(parts)], np.float32
)
"""(n_starts, 2): where each starting fragment begins and ends, as a share of the paired residues."""
_TRIAL_ROUNDS = 2
_FINALISTS = 3
_FINAL_ROUNDS = 5
_SQUARINGS = 6


def tm_scores(moving: Floats, fixed: Floats, is_paired: Mask, scale: Floats) -> Floats:
    """(n_pairs,) the largest sum over paired residues of 1 / (1 + (distance / scale)^2).

    `moving` and `fixed` are (n_pairs, 3, n_residues), centred near the origin.
    """
    unit = scale.astype(np.float32)[:, None, None]
    products = _products(moving / unit, fixed / unit)
    paired = is_paired.astype(np.float32)[:, None]
    place = (paired.cumsum(axis=2) - 0.5) / np.maximum(paired.sum(axis=2, keepdims=True), 1)
    closeness = ((place >= _FRAGMENTS[:, :1]) & (place < _FRAGMENTS[:, 1:])) * paired
    for _ in range(_TRIAL_ROUNDS):
        closeness = _refit(closeness, products, paired)
    finalists = np.argsort(-closeness.sum(axis=2), axis=1, kind="stable")[:, :_FINALISTS]
    closeness = closeness[np.arange(len(closeness))[:, None], finalists]
    for _ in range(_FINAL_ROUNDS):
        closeness = _refit(closeness, products, paired)
    best: Floats = closeness.sum(axis=2, dtype=float).max(axis=1)
    return best


def _products(moving: Floats, fixed: Floats) -> Floats:
    """(n_pairs, 17, n_residues): the fit's moments and every squared distance are both linear in these."""
    outer = (moving[:, :, None] * fixed[:, None]).reshape(len(moving), 9, -1)
    squares = (moving**2 + fixed**2).sum(axis=1, keepdims=True)
    return np.concatenate([outer, moving, fixed, np.ones_like(squares), squares], axis=1)


def _refit(closeness: Floats, products: Floats, paired: Floats) -> Floats:
    """(n_pairs, n_starts, n_residues) terms of the score, after a fit weighted by the last ones squared."""
    sums = np.square(closeness) @ products.transpose(0, 2, 1)
    # With the components first, all that follows is arithmetic on contiguous arrays.
    moments = np.ascontiguousarray(sums.reshape(-1, 17).T, float)
    moments /= moments[15] + 1e-30
    source, target = moments[9:12], moments[12:15]
    rotation = _best_rotation(moments[:9].reshape(3, 3, -1) - source[:, None] * target)
    shift = target - (source[:, None] * rotation).sum(axis=0)
    factors = np.vstack(
        [
            -2 * rotation.reshape(9, -1),
            2 * (rotation * shift).sum(axis=1),
            -2 * shift,
            1 + (shift**2).sum(axis=0),
            np.ones(shift.shape[1]),
        ],
        dtype=np.float32,
    )
    one_plus_square = np.ascontiguousarray(factors.T).reshape(sums.shape) @ products
    terms: Floats = np.divide(
        paired, np.maximum(one_plus_square, 1, out=one_plus_square), out=one_plus_square
    )
    return terms


def _best_rotation(covariance: Floats) -> Floats:
    """(3, 3, n) rotations of row vectors, for (3, 3, n) covariances, by Horn's quaternion method.

    LAPACK would take ten times as long over so many small matrices.
    """
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = covariance / (
        np.sqrt((covariance**2).sum(axis=(0, 1))) + 1e-30
    )
    horn = np.array(
        [
            [xx + yy + zz, yz - zy, zx - xz, xy - yx],
            [yz - zy, xx - yy - zz, xy + yx, zx + xz],
            [zx - xz, xy + yx, yy - xx - zz, yz + zy],
            [xy - yx, zx + xz, yz + zy, zz - xx - yy],
        ]
    )
    w, x, y, z = np.sqrt(2) * _leading_eigenvector(horn)
    return np.array(
        [
            [1 - y * y - z * z, x * y + w * z, x * z - w * y],
            [x * y - w * z, 1 - x * x - z * z, y * z + w * x],
            [x * z + w * y, y * z - w * x, 1 - x * x - y * y],
        ]
    )


def _leading_eigenvector(horn: Floats) -> Floats:
    """(4, n) unit vectors, by repeated squaring of (4, 4, n) matrices."""
    # Adding 1 makes the greatest eigenvalue also the greatest in size, for a covariance of norm 1.
    power = horn + np.eye(4)[..., None]
    for _ in range(_SQUARINGS):
        power = np.einsum("ijn,jkn->ikn", power, power)
        power /= np.einsum("iin->n", power)
    column = power[:, np.einsum("iin->in", power).argmax(axis=0), np.arange(power.shape[2])]
    vector: Floats = column / np.sqrt((column**2).sum(axis=0))
    return vector

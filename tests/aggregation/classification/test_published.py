"""The published methods against a plain transcription of the paper's Algorithm 2."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.mixture import GaussianMixture

from crowd_consensus.classification import METHODS
from crowd_consensus.simulation import classes as simulated


def newton_raphson(x, z):
    x, w = np.column_stack([x, np.ones(len(x))]), np.zeros(x.shape[1] + 1)
    for _ in range(15):
        p = expit(x @ w)
        w += np.linalg.solve(x.T * (p * (1 - p)) @ x, x.T @ (z - p))
    return expit(x @ w)


def algorithm_2(y, x, tau, xi):
    """The paper's letters: y is (N, R), x is (N, d) or None, and tau is (N, K)."""
    z, q = y.mean(axis=1), tau.argmax(axis=1)
    good = [set(range(y.shape[1])) for _ in tau.T]
    for iteration in range(50):
        p = np.full(len(z), z.mean()) if x is None else newton_raphson(x, z)
        a, b = np.ones(len(z)), np.ones(len(z))
        for k, tau_k in enumerate(tau.T):
            z_k = z * tau_k
            for j in sorted(good[k]):
                alpha = z_k @ y[:, j] / z_k.sum()
                beta = (tau_k - z_k) @ (1 - y[:, j]) / (tau_k - z_k).sum()
                if iteration > 0 and abs(alpha + beta - 1) < xi:
                    good[k].remove(j)
                    continue
                a[q == k] *= np.where(y[q == k, j], alpha, 1 - alpha)
                b[q == k] *= np.where(y[q == k, j], 1 - beta, beta)
        previous, z = z, a * p / (a * p + b * (1 - p))
        if iteration > 0 and np.sqrt(np.mean((z - previous) ** 2)) <= 1e-3:
            break
    return z, good


@pytest.mark.parametrize(
    ("method", "has_prior", "has_mixture", "xi"),
    [
        ("aefn-paper", True, True, 0.5),
        ("gmm-mapml", True, True, 0),
        ("map-ml", True, False, 0),
        ("dawid-skene", False, False, 0),
    ],
)
def test_the_method_follows_the_paper(method, has_prior, has_mixture, xi):
    crowd = simulated.crowd([[0.9, 0.85]] * 3 + [[0.9, 0.55], [0.55, 0.9], [0.55, 0.55]], 300, seed=1)
    x = simulated.vectors(crowd, clue=0.3, n_dimensions=3, seed=3)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = np.zeros((300, 6))
    y[crowd.task, crowd.annotator] = crowd.label
    sizes = range(1, 6) if has_mixture else [1]
    mixtures = [GaussianMixture(size, covariance_type="diag", random_state=0).fit(x) for size in sizes]
    tau = min(mixtures, key=lambda mixture: mixture.bic(x)).predict_proba(x)

    z, good = algorithm_2(y, x if has_prior else None, tau, xi)
    result = METHODS[method]().fit(*crowd[:3], x).result_
    assert result.probabilities[:, 1] == pytest.approx(z, abs=1e-3)
    assert len(result.components) == (2 if has_mixture else 0)
    if xi:
        is_kept = [j in good[tau[i].argmax()] for i, j in zip(crowd.task, crowd.annotator, strict=True)]
        assert (result.weight > 0).tolist() == is_kept
        assert sorted(map(sorted, good)) == [[0, 1, 2, 3], [0, 1, 2, 4]]


@pytest.mark.parametrize("method", ["aefn-paper", "gmm-mapml", "map-ml"])
@pytest.mark.parametrize("n_classes", [3, 20])
def test_text_and_more_classes_work_too(method, n_classes):
    crowd = simulated.crowd([0.95] * 3, 40, n_classes=n_classes)
    fitted = METHODS[method]().fit(*crowd[:3], simulated.texts(crowd))
    assert np.mean(fitted.labels_ == crowd.truth) >= 0.9

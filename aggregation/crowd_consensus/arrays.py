"""The array types used throughout, and the logistic function."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Column: TypeAlias = Sequence[Any] | NDArray[Any]
"""One value per answer: a list, an array or a pandas Series."""


def sigmoid(log_odds: Floats) -> Floats:
    """The logistic function. It cannot overflow, and spares the import of `scipy.special`."""
    probability: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return probability

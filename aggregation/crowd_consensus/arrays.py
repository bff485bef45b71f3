"""Names for the array types used throughout."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Column: TypeAlias = Sequence[Any] | NDArray[Any]
"""One value per answer: a list, an array or a pandas Series."""

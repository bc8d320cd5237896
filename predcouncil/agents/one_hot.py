"""Categories as rows of numbers, for a probe."""

import numpy as np
from numpy.typing import ArrayLike

from predcouncil.schemas.array import Array


def one_hot(values: ArrayLike) -> Array:
    """(value, kind)."""
    kinds, columns = np.unique(values, return_inverse=True)
    return np.asarray(columns[:, None] == np.arange(len(kinds)), np.float32)

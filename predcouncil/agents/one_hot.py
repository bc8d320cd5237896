"""One-hot encoding of categories, for probes."""

import numpy as np
from numpy.typing import ArrayLike

from predcouncil.schemas.array import Array


def one_hot(values: ArrayLike) -> Array:
    """Encode values as (value, category), with the categories in sorted order."""
    kinds, columns = np.unique(values, return_inverse=True)
    return np.asarray(columns[:, None] == np.arange(len(kinds)), np.float32)

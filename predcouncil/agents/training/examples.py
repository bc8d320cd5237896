"""Training examples, and the order in which they are presented."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Example:
    """Token ids or samples of sound, with the ids of a transcript's labels for CTC."""

    values: NDArray[Any]
    labels: tuple[int, ...] = ()


def shuffled(count: int, start: int, stop: int, seed: int) -> NDArray[np.int64]:
    """Example indices `start` to `stop` in an endless series of epochs, each a new shuffle of `count`."""
    epochs = range(start // count, (stop - 1) // count + 1)
    order = np.concatenate([np.random.default_rng([seed, epoch]).permutation(count) for epoch in epochs])
    return order[start % count :][: stop - start]

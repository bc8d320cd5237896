"""Convert between the samples, frames and attention windows of a recording. Needs no torch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from predcouncil.schemas.array import Array
from predcouncil.schemas.sweep import MARGIN_SECONDS, WINDOW_SECONDS, SweepModel

if TYPE_CHECKING:
    from torch import Tensor
from predcouncil.schemas.space import SAMPLE_RATE

# As in transformers' feature extractor.
_LEAST_VARIANCE = 1e-7


class Window(NamedTuple):
    """Frames that a transformer attends to together, and those among them whose activations are kept."""

    frames: range
    kept: range


@dataclass(frozen=True)
class Framing:
    """Frames lie `hop` samples apart and span `reach`. The defaults are wav2vec 2.0's: 20 ms and 25 ms."""

    hop: int = 320
    reach: int = 400
    # The kernel and stride of the first convolution.
    patch: tuple[int, int] = (1, 1)
    # In seconds.
    window: float = WINDOW_SECONDS
    margin: float = MARGIN_SECONDS

    def count(self, samples: int) -> int:
        return max(0, (samples - self.reach) // self.hop + 1)

    def samples(self, frames: range) -> range:
        return range(frames.start * self.hop, (frames.stop - 1) * self.hop + self.reach)

    def times(self, frames: range) -> Array:
        """The centre of each, in seconds."""
        return (np.arange(frames.start, frames.stop) * self.hop + self.reach / 2) / SAMPLE_RATE

    def windows(self, samples: int) -> Iterator[Window]:
        """Yield the windows of a recording.

        A kept frame has `margin` seconds of context on both sides, if possible.
        """
        total, done = self.count(samples), 0
        length, edge = (int(each * SAMPLE_RATE / self.hop) for each in (self.window, self.margin))
        while done < total:
            start = max(0, min(done - edge, total - length))
            end = min(total, start + length)
            kept = range(done, end if end == total else end - edge)
            yield Window(range(start, end), kept)
            done = kept.stop

    def within(self, onset: float, offset: float, total: int) -> slice:
        """The frames centred within a span, or else the one nearest to it."""
        first, end = (
            int(np.ceil((each * SAMPLE_RATE - self.reach / 2) / self.hop)) for each in (onset, offset)
        )
        first = min(max(first, 0), total - 1)
        return slice(first, max(end, first + 1))


def framing_of(model: SweepModel | None) -> Framing:
    """A model's framing, or with no model, that of the log-mel control."""
    if not (model and model.architecture):
        return Framing()
    hop = reach = 1
    for kernel, stride in model.architecture.convolutions:
        reach += (kernel - 1) * hop
        hop *= stride
    return Framing(hop, reach, model.architecture.convolutions[0], model.window, model.margin)


@dataclass(frozen=True, eq=False)
class RecordingStatistics:
    """The statistics of a whole recording that normalisation needs, so that excerpts can run separately."""

    mean: float
    variance: float
    # The mean and covariance of the patches of samples that the first convolution sees.
    patch_mean: Array
    patch_covariance: Array

    @property
    def scale(self) -> float:
        return float((self.variance + _LEAST_VARIANCE) ** -0.5)

    def standardised(self, samples: Array) -> Array:
        return ((samples - self.mean) * self.scale).astype(np.float32)


def statistics_of(blocks: Iterable[Array], framing: Framing) -> RecordingStatistics:
    kernel, stride = framing.patch
    powers, products, rest = np.zeros(3), np.zeros((kernel + 1, kernel + 1)), np.zeros(0)
    for block in blocks:
        powers += len(block), block.sum(dtype=float), np.square(block, dtype=float).sum()
        rest = np.concatenate([rest, block])
        if len(rest) >= kernel:
            patches = np.insert(sliding_window_view(rest, kernel)[::stride], 0, 1, axis=1)
            products += patches.T @ patches
            rest = rest[len(patches) * stride :]
    mean, square = powers[1:] / powers[0]
    products /= products[0, 0]
    centre = products[0, 1:]
    return RecordingStatistics(
        mean, max(square - mean**2, 0), centre, products[1:, 1:] - np.outer(centre, centre)
    )


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The samples that some successive windows of a recording span."""

    samples: Array
    windows: tuple[Window, ...]
    moments: RecordingStatistics

    @property
    def frames(self) -> range:
        return range(self.windows[0].frames.start, self.windows[-1].frames.stop)

    @property
    def kept(self) -> range:
        return range(self.windows[0].kept.start, self.windows[-1].kept.stop)


class LayerActivations(NamedTuple):
    """One layer's activations (frame, feature) for some frames of one excerpt."""

    excerpt: int
    layer: int | None
    frames: range
    values: Tensor

    def within(self, kept: range) -> Iterator[LayerActivations]:
        if both := range(max(self.frames.start, kept.start), min(self.frames.stop, kept.stop)):
            yield self._replace(
                frames=both, values=self.values[both.start - self.frames.start :][: len(both)]
            )

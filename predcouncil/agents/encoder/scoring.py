"""The brain score of Caucheteux et al. (2023). Every step is fitted on a fold's training rows only."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from predcouncil.agents.encoder.ridge import Ridge, prepare_ridge, principal_axes
from predcouncil.agents.encoder.timeline import fold_slices
from predcouncil.engines.devices import best_device
from predcouncil.engines.products import product
from predcouncil.errors import InputError
from predcouncil.schemas.array import Array

# Responses are taken this many values at a time: what stays in a CPU's cache, or keeps a GPU busy.
_BLOCK_VALUES = {"cpu": 2**19}
_GPU_BLOCK_VALUES = 2**25
_FEWEST_TEST_ROWS = 3


def brain_score(
    features: ArrayLike,
    responses: ArrayLike,
    *,
    delays: int,
    components: int | None = 20,
    folds: int = 5,
    runs: ArrayLike | None = None,
    device: str | torch.device | None = None,
) -> Array:
    """Each target's held-out Pearson r, averaged over contiguous folds.

    `features` is volumes × features, `responses` volumes × targets, and `runs` a label for each volume. In
    each fold the features are standardised, reduced to `components` (None skips PCA), and given lags 0 to
    `delays` - 1 within each run. A target that is constant or not finite scores NaN.
    """
    x, y = _matrix(features, "features"), _matrix(responses, "responses")
    labels = np.zeros(len(x)) if runs is None else np.asarray(runs)
    if len(y) != len(x) or labels.shape != (len(x),):
        given = f"features have {len(x)} rows, responses {len(y)}"
        raise InputError(f"Each volume needs one row: {given}" + f", runs {labels.size}" * (runs is not None))
    if not np.isfinite(x).all():
        raise InputError(f"features has NaN or infinity in row {np.isfinite(x).all(1).argmin()}.")
    for name, value, least in (("delays", delays, 1), ("components", components, 1), ("folds", folds, 2)):
        if value is not None and value < least:
            raise InputError(f"{name} must be at least {least}, not {value}.")
    if len(x) < _FEWEST_TEST_ROWS * folds:
        raise InputError(f"{folds} folds need at least {_FEWEST_TEST_ROWS * folds} volumes, not {len(x)}.")
    encoding = prepare_encoding([reduce(x, components, folds)], labels, delays, device)
    return mean_over_folds(encoding.score(y)[0])


def reduce(features: Array, components: int | None, folds: int | Sequence[slice]) -> list[Tensor]:
    """For each fold, all volumes standardised and reduced by what its training rows show.

    `folds` is their number, or each one's test rows.
    """
    values = _centred(features)
    reduced = []
    for test in folds if isinstance(folds, Sequence) else fold_slices(len(values), folds):
        train = _without(values, test)
        varies = train.amax(0) > train.amin(0)
        mean = train.mean(0)
        scale = torch.where(varies, train.sub_(mean).square().mean(0).rsqrt(), 0)
        standard = (values - mean).mul_(scale)
        if components is not None:
            u, squares = principal_axes(train.mul_(scale))
            axes = (u[:, :components] / squares[:components].sqrt()).float()
            standard = product(standard, product(train.T, axes))
        reduced.append(standard)
    return reduced


def delayed(features: Tensor, runs: Array, delays: int) -> Tensor:
    """The FIR design: lags 0 to `delays` - 1 side by side, and zeros where a lag would leave its run."""
    run = torch.from_numpy(np.cumsum(np.append(True, runs[1:] != runs[:-1])))
    design = features.new_zeros(len(features), delays, features.shape[1])
    for lag in range(min(delays, len(features))):
        earlier = slice(len(features) - lag)
        design[lag:, lag] = features[earlier] * (run[earlier] == run[lag:])[:, None]
    return design.flatten(1)


@dataclass(frozen=True)
class Encoding:
    """A design, ready for the responses of everyone who heard the same runs."""

    folds: Sequence[tuple[slice, Ridge | None]]
    device: torch.device

    def score(self, responses: Array) -> tuple[Array, Array]:
        """Both (fold, target): held-out r, and the share of training variance that leave-one-out explains."""
        volumes, targets = responses.shape
        r, fit = np.full((2, len(self.folds), targets), np.nan, np.float32)
        step = max(256, _BLOCK_VALUES.get(self.device.type, _GPU_BLOCK_VALUES) // volumes // 64 * 64)
        for start in range(0, targets, step):
            block = slice(start, start + step)
            y = _centred(responses[:, block]).to(self.device)
            for fold, (test, ridge) in enumerate(self.folds):
                if ridge:
                    train = _without(y, test)
                    predicted, saved = ridge.predict(train.sub_(train.mean(0)))
                    r[fold, block] = pearson(predicted, y[test]).cpu().numpy()
                    fit[fold, block] = (saved / train.square_().sum(0)).cpu().numpy()
        return r, fit


def prepare_encoding(
    blocks: Sequence[Sequence[Tensor]],
    runs: Array,
    delays: int,
    device: str | torch.device | None = None,
    tests: Sequence[slice] = (),
) -> Encoding:
    """`blocks` are results of `reduce`, set side by side: X alone, or X ⊕ X^(d).

    `tests` are the folds' test rows, if `reduce` was given them.
    """
    where = torch.device(device or best_device())
    folds = []
    for test, *parts in zip(tests or fold_slices(len(runs), len(blocks[0])), *blocks, strict=True):
        design = delayed(torch.cat(parts, dim=1), runs, delays)
        ridge = prepare_ridge(_without(design, test), design[test], where) if design.shape[1] else None
        folds.append((test, ridge))
    return Encoding(folds, where)


def pearson(predicted: Tensor, observed: Tensor) -> Tensor:
    """By column, for centred predictions. NaN where either side is constant."""
    # Taking a row off first leaves exact zeros in a constant column, where a mean leaves rounding.
    observed = observed - observed[0]
    observed -= observed.mean(0)
    spreads = predicted.square().sum(0).sqrt() * observed.square().sum(0).sqrt()
    return (predicted * observed).sum(0) / spreads


def mean_over_folds(r: Array) -> Array:
    return torch.from_numpy(r).nanmean(0).numpy()


def _without(rows: Tensor, test: slice) -> Tensor:
    return torch.cat([rows[: test.start], rows[test.stop :]])


def _centred(values: Array) -> Tensor:
    """As float32 within ±2, so that neither a large baseline nor tiny units cost precision."""
    with np.errstate(invalid="ignore"):
        shifted = np.subtract(values, values[0], dtype=np.result_type(values, np.float32), order="C")
    centred = torch.from_numpy(shifted)
    reach = torch.maximum(centred.amax(0), -centred.amin(0))
    return centred.div_(torch.where(reach == 0, 1, reach)).float()


def _matrix(values: ArrayLike, name: str) -> Array:
    array = np.asarray(values)
    if array.ndim not in (1, 2) or array.dtype.kind not in "biuf" or not array.size:
        raise InputError(f"{name} must be numbers with a row per volume, not {array.dtype} of {array.shape}.")
    return array.reshape(len(array), -1)

"""The brain score of Caucheteux et al. (2023). Every step is fitted on a fold's training rows only."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from predcouncil.agents.encoder.ridge import Ridge, prepare_ridge, principal_axes
from predcouncil.analysis.folds import Fold, folds_of
from predcouncil.engines.devices import best_device
from predcouncil.engines.matmul import matmul
from predcouncil.errors import InputError
from predcouncil.files.brain.repeats import StoryTiming, lag_between, passes_of, stories_of
from predcouncil.schemas.array import Array

# Responses are processed in blocks of this many values, to fit a CPU's cache or fill a GPU.
_BLOCK_VALUES = {"cpu": 2**19}
_GPU_BLOCK_VALUES = 2**25
# In volumes, since arrays come with no TR.
_USUAL_GAP = 10


def brain_score(
    features: ArrayLike,
    responses: ArrayLike,
    *,
    delays: int,
    components: int | None = 20,
    folds: int = 5,
    gap: int | None = None,
    runs: ArrayLike | None = None,
    device: str | torch.device | None = None,
) -> Array:
    """Fit a ridge encoding model, and return each target's held-out Pearson r.

    Parameters
    ----------
    features
        An array of volumes × features.
    responses
        An array of volumes × targets.
    delays
        The features are given the lags 0 to `delays` - 1, within each run.
    components
        In each fold the features are standardised and reduced to this many by PCA. None skips the PCA.
    folds
        The number of contiguous folds. A story that is heard again, as equal rows of features show, is cut
        at the same places each time.
    gap
        No fold trains within this many volumes of its test rows. The default is 10, or `delays` if that is
        more. 0 is the paper's method, in which folds touch and repeats are not looked for.
    runs
        A label for each volume, if there are several runs.
    device
        The torch device to compute on. The default is the best one available.

    Returns
    -------
    numpy.ndarray
        Each target's r, averaged over the folds. A target that is constant or not finite scores NaN.

    Examples
    --------
    >>> r = brain_score(features, responses, delays=5)
    """
    x, y = _matrix(features, "features"), _matrix(responses, "responses")
    labels = np.zeros(len(x)) if runs is None else np.asarray(runs)
    if len(y) != len(x) or labels.shape != (len(x),):
        given = f"features have {len(x)} rows, responses {len(y)}"
        raise InputError(f"Each volume needs one row: {given}" + f", runs {labels.size}" * (runs is not None))
    if not np.isfinite(x).all():
        raise InputError(f"features has NaN or infinity in row {np.isfinite(x).all(1).argmin()}.")
    limits = (("delays", delays, 1), ("components", components, 1), ("folds", folds, 2), ("gap", gap, 0))
    for name, value, least in limits:
        if value is not None and value < least:
            raise InputError(f"{name} must be at least {least}, not {value}.")
    cut = folds_of(_story_timings(x, labels), folds, max(_USUAL_GAP, delays) if gap is None else gap)
    encoding = prepare_encoding([reduce(x, components, cut)], labels, delays, cut, device)
    return mean_over_folds(encoding.score(y)[0])


def reduce(features: Array, components: int | None, folds: Sequence[Fold]) -> list[Tensor]:
    """Standardise the features and reduce them by PCA for each fold, fitting on its training rows only."""
    values = _centred(features)
    reduced = []
    for fold in folds:
        train = _rows(values, fold.train)
        varies = train.amax(0) > train.amin(0)
        mean = train.mean(0)
        scale = torch.where(varies, train.sub_(mean).square().mean(0).rsqrt(), 0)
        standard = (values - mean).mul_(scale)
        if components is not None:
            u, squares = principal_axes(train.mul_(scale))
            axes = (u[:, :components] / squares[:components].sqrt()).float()
            standard = matmul(standard, matmul(train.T, axes))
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
    """A design matrix with its solvers, which all subjects who heard the same runs can share."""

    folds: Sequence[tuple[Fold, Ridge | None]]
    device: torch.device

    def score(self, responses: Array) -> tuple[Array, Array]:
        """Return held-out r and the training variance explained by leave-one-out, each (fold, target)."""
        volumes, targets = responses.shape
        r, fit = np.full((2, len(self.folds), targets), np.nan, np.float32)
        step = max(256, _BLOCK_VALUES.get(self.device.type, _GPU_BLOCK_VALUES) // volumes // 64 * 64)
        for start in range(0, targets, step):
            block = slice(start, start + step)
            y = _centred(responses[:, block]).to(self.device)
            for index, (fold, ridge) in enumerate(self.folds):
                if ridge:
                    train = _rows(y, fold.train)
                    predicted, saved = ridge.predict(train.sub_(train.mean(0)))
                    r[index, block] = pearson(predicted, _rows(y, fold.test)).cpu().numpy()
                    fit[index, block] = (saved / train.square_().sum(0)).cpu().numpy()
        return r, fit


def prepare_encoding(
    blocks: Sequence[Sequence[Tensor]],
    runs: Array,
    delays: int,
    folds: Sequence[Fold],
    device: str | torch.device | None = None,
) -> Encoding:
    """Prepare each fold's solver. `blocks` are results of `reduce` to concatenate: X, or X ⊕ X^(d)."""
    where = torch.device(device or best_device())
    solvers = []
    for fold, *parts in zip(folds, *blocks, strict=True):
        design = delayed(torch.cat(parts, dim=1), runs, delays)
        train, test = _rows(design, fold.train), _rows(design, fold.test)
        solvers.append((fold, prepare_ridge(train, test, where) if design.shape[1] else None))
    return Encoding(solvers, where)


def pearson(predicted: Tensor, observed: Tensor) -> Tensor:
    """Pearson's r of each column for centred predictions, and NaN where either side is constant.

    This is `analysis.arrays.pearson` for tensors, so that the responses can stay on the GPU.
    """
    # Subtracting a row first gives exact zeros in a constant column. Subtracting the mean would not.
    observed = observed - observed[0]
    observed -= observed.mean(0)
    spreads = predicted.square().sum(0).sqrt() * observed.square().sum(0).sqrt()
    return (predicted * observed).sum(0) / spreads


def mean_over_folds(r: Array) -> Array:
    return torch.from_numpy(r).nanmean(0).numpy()


def _story_timings(features: Array, runs: Array) -> list[StoryTiming]:
    """Each run's timing in volumes, with repeats of a story recognised by equal rows of features."""
    parts = np.split(features, np.flatnonzero(runs[1:] != runs[:-1]) + 1)
    rows = [[hash(row.tobytes()) for row in part] for part in parts]
    spans, phrases = zip(*(each for run in rows for each in passes_of(run, np.arange(len(run)))), strict=True)
    placed = zip(spans, stories_of(phrases, partial(lag_between, tolerance=0)), strict=True)
    return [StoryTiming(story, lag + np.arange(span.start, span.stop), 1) for span, (story, lag) in placed]


def _rows(values: Tensor, rows: Array) -> Tensor:
    return values.index_select(0, torch.tensor(rows, device=values.device))


def _centred(values: Array) -> Tensor:
    """Shift and scale into float32 within ±2, so that a large baseline or tiny units lose no precision."""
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

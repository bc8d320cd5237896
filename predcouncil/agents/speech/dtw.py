"""Compute distances between all pairs of sounds by dynamic time warping (DTW)."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad
from torch.nn.utils.rnn import pad_sequence

from predcouncil.engines.matmul import matmul
from predcouncil.schemas.array import Array

# Sounds of like length are compared in tiles of this many frames a side.
_TILE_FRAMES = {"cpu": 768}
_GPU_TILE_FRAMES = 8192


def angular_distance(a: Tensor, b: Tensor) -> Tensor:
    """The angle between each unit row of a and each of b, as a fraction of π."""
    return matmul(a, b.T).clamp_(-1, 1).acos_().div_(torch.pi)


def dtw_distances(sounds: Sequence[Array], device: torch.device) -> Array:
    """Distances (sound, sound): the least sum of angular distances along a path, over the longer length."""
    lengths = torch.tensor([len(sound) for sound in sounds], device=device)
    units = [normalize(torch.tensor(sound, device=device), eps=torch.finfo().tiny) for sound in sounds]
    tiles = [
        (
            torch.tensor(members, device=device),
            pad_sequence([units[each] for each in members], batch_first=True),
        )
        for members in _tiles(lengths.tolist(), _TILE_FRAMES.get(device.type, _GPU_TILE_FRAMES))
    ]
    totals = torch.zeros(len(sounds), len(sounds), device=device)
    for (rows, a), (columns, b) in combinations_with_replacement(tiles, 2):
        costs = angular_distance(a.transpose(0, 1).flatten(0, 1), b.flatten(0, 1))
        least = _least_sums(costs.view(a.shape[1], len(a), *b.shape[:2]), lengths[rows], lengths[columns])
        totals[rows[:, None], columns], totals[columns[:, None], rows] = least, least.T
    return (totals / torch.maximum(lengths[:, None], lengths)).cpu().numpy()


def _least_sums(costs: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """From (frame i, sound a, sound b, frame j): D[i, j] = c[i, j] + min(D[i−1, j], D[i−1, j−1], D[i, j−1]).

    With S the running sum of row i, the steps along it come to S + a running minimum, so it needs no loop.
    """
    sums = costs.cumsum(-1)
    lasts = (columns - 1).expand(len(rows), -1)[..., None]
    ends = [(row := sums[0]).gather(-1, lasts)]
    for cost, running in zip(costs[1:], sums[1:], strict=True):
        entered = torch.minimum(row, pad(row[..., :-1], (1, 0), value=torch.inf)).add_(cost)
        row = entered.sub_(running).cummin(-1).values.add_(running)
        ends.append(row.gather(-1, lasts))
    return torch.stack(ends)[rows - 1, torch.arange(len(rows)), :, 0]


def _tiles(lengths: Sequence[int], frames: int) -> Iterator[list[int]]:
    tile: list[int] = []
    for index in np.argsort(lengths, kind="stable").tolist():
        if tile and (len(tile) + 1) * lengths[index] > frames:
            yield tile
            tile = []
        tile.append(index)
    yield tile

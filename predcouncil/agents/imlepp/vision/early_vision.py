"""Early vision: extract the arena's layout, each colour's position, and saliency from pixels."""

from dataclasses import dataclass

import torch
from torch import Tensor

from predcouncil.agents.imlepp.vision.world import (
    COLOURS,
    FLOOR,
    PIXEL_NOISE,
    SMALLEST_ARENA,
    WALL,
    background,
    pixel_centres,
)

KINDS = len(COLOURS)
# The summed contrast below which a colour counts as absent: a few times what noise gives.
_FAINTEST = 0.15
_CENTRE, _SURROUND = 1.0, 4.0


@dataclass(frozen=True)
class FrameFeatures:
    """The features of one frame. A pipeline receives its part only if it is attended."""

    contrast: Tensor  # (videos, y, x): what the scene's percept leaves unexplained
    kind: Tensor  # (videos, y, x): each pixel's colour, or KINDS for none
    onset: Tensor  # (videos, y, x): contrast that the frame before did not have
    present: Tensor  # (videos, kinds): in this frame
    found: Tensor  # (videos, kinds): in this frame and the one before, so that it has a velocity
    state: Tensor  # (videos, kinds, 4): position and velocity


def layout_of(frames: Tensor) -> Tensor:
    """Half the floor's width and height, (videos, 2). A median along each wall ignores passing balls."""
    inner = pixel_centres(frames.device).abs() < SMALLEST_ARENA - 1
    floor = (frames.mean(1) - WALL) / (FLOOR - WALL)
    margins = torch.stack([floor, floor.mT], 1)[..., ~inner][:, :, inner]
    return (margins.median(2).values.sum(-1) + inner.sum()) / 2


def extract_features(frames: Tensor, arena: Tensor, before: FrameFeatures | None) -> FrameFeatures:
    """Objects are told apart by colour. A position is a centroid, and a velocity is its change."""
    residual = frames - background(arena)[:, None]
    contrast = residual.abs().amin(1).sub_(2 * PIXEL_NOISE).clamp_(min=0).div_(FLOOR)
    red, green, blue = (residual > 0).byte().unbind(1)
    kinds = torch.full((8,), KINDS, device=frames.device)
    kinds[[4 * (r > 0) + 2 * (g > 0) + (b > 0) for r, g, b in COLOURS.values()]] = kinds.new_tensor(
        range(KINDS)
    )
    kind = kinds[(4 * red + 2 * green + blue).long()]
    centres = pixel_centres(frames.device)
    mass, x, y = (
        contrast.new_zeros(len(frames), KINDS + 1).scatter_add_(1, kind.flatten(1), part.flatten(1))[
            :, :KINDS
        ]
        for part in (contrast, contrast * centres, contrast * centres[:, None])
    )
    present, position = mass > _FAINTEST, torch.stack([x, y], -1) / mass.clamp(min=_FAINTEST)[..., None]
    if before is None:
        state = torch.cat([position, torch.zeros_like(position)], -1)
        return FrameFeatures(
            contrast, kind, torch.zeros_like(contrast), present, torch.zeros_like(present), state
        )
    state = torch.cat([position, position - before.state[..., :2]], -1)
    onset = (contrast - before.contrast).clamp_(min=0)
    return FrameFeatures(contrast, kind, onset, present, present & before.present, state)


def saliency(frame_features: FrameFeatures, tracked: Tensor) -> Tensor:
    """Each colour's peak (videos, kinds) on a centre-surround map of contrast and motion.

    Pixels of a `tracked` colour are explained already, and take no part.
    """
    explained = torch.nn.functional.pad(tracked, (0, 1), value=True).gather(1, frame_features.kind.flatten(1))
    features = (frame_features.contrast + frame_features.onset).masked_fill_(
        explained.view_as(frame_features.kind), 0
    )
    peaks = (_blurred(features, _CENTRE) - _blurred(features, _SURROUND)) * (features > 0)
    strongest = peaks.new_zeros(len(peaks), KINDS + 1)
    return strongest.scatter_reduce_(1, frame_features.kind.flatten(1), peaks.flatten(1), "amax")[:, :KINDS]


def _blurred(maps: Tensor, width: float) -> Tensor:
    centres = pixel_centres(maps.device)
    kernel = (((centres[:, None] - centres) / width).square() / -2).clamp(min=-30).softmax(1)
    return kernel @ maps @ kernel.T

"""Generated videos of coloured balls that move and collide in a walled arena.

Lengths are in pixels from the frame's centre, x to the right and y down, and time is in frames. A ball is
mirrored by a wall. Off another ball it rebounds 45° to one side of the line of contact: its hidden `spin`
says which, so every collision has two futures.

    balls = random_balls(videos=64, objects=3, generator=generator)
    for balls in islice(simulate(balls, generator), 50):
        frames = render(balls, generator)
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor

SIDE = 32
SMALLEST_ARENA = 12
RADIUS = 2.0
# Balls rebound a little before they touch, so that one seldom hides another.
CONTACT = 2 * RADIUS + 1.5
SWERVE = math.pi / 4
CLOCKWISE_SHARE = 0.7
FLOOR, WALL, PIXEL_NOISE = 0.5, 0.1, 0.01
# Each colour's direction from the grey floor, in red, green and blue.
COLOURS = {
    "red": (1, -1, -1),
    "green": (-1, 1, -1),
    "blue": (-1, -1, 1),
    "yellow": (1, 1, -1),
    "cyan": (-1, 1, 1),
    "magenta": (1, -1, 1),
    "white": (1, 1, 1),
}


@dataclass(frozen=True)
class Balls:
    """One instant of many videos. Stage an event with `dataclasses.replace`."""

    arena: Tensor  # (videos, 2): half the floor's width and height
    position: Tensor  # (videos, objects, 2)
    velocity: Tensor  # (videos, objects, 2): the move that led here
    kind: Tensor  # (videos, objects): an index into COLOURS, different for each ball of a video
    contrast: Tensor  # (videos, objects): from 0 to 1. At 0 the ball is absent, and nothing hits it.
    spin: Tensor  # (videos, objects): 1 if the next rebound is clockwise on the screen, or else −1
    curve: Tensor  # (videos, objects): radians turned in each frame, 0 unless staged
    collided: Tensor  # (videos, objects): whether the move that led here was a rebound off a ball


def random_balls(videos: int, objects: int, generator: torch.Generator) -> Balls:
    """Place balls apart at random, in arenas of random size, moving 0.7 to 1.2 pixels a frame."""
    if not 1 <= objects <= len(COLOURS):
        raise ValueError(f"A video holds 1 to {len(COLOURS)} balls, not {objects}.")

    def uniform(low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(videos, *shape, generator=generator, device=generator.device)

    arena = uniform(SMALLEST_ARENA, SIDE / 2 - 1, 2)
    thirds = torch.tensor([-0.6, 0, 0.6], device=arena.device)
    cells = torch.cartesian_prod(thirds, thirds)[uniform(0, 1, 9).argsort(1)[:, :objects]]
    heading, speed = uniform(0, 2 * math.pi, objects), uniform(0.7, 1.2, objects, 1)
    return Balls(
        arena=arena,
        position=cells * arena[:, None] + uniform(-1, 1, objects, 2),
        velocity=speed * torch.stack([heading.cos(), heading.sin()], -1),
        kind=uniform(0, 1, len(COLOURS)).argsort(1)[:, :objects],
        contrast=torch.ones_like(heading),
        spin=_random_spin(heading, generator),
        curve=torch.zeros_like(heading),
        collided=torch.zeros_like(heading, dtype=torch.bool),
    )


def rotated(vectors: Tensor, angle: Tensor) -> Tensor:
    """Vectors (..., 2), turned clockwise on the screen by angles (...)."""
    x, y = vectors.unbind(-1)
    return torch.stack([x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()], -1)


def nearest_other(position: Tensor, others: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """For places (videos, objects, n, 2) of each object: the distance to the nearest other one, and which.

    `others` is (videos, objects, 2). The distance is infinite where no other is `present`.
    """
    distance = torch.cdist(position.flatten(1, 2), others).unflatten(1, position.shape[1:3])
    itself = torch.eye(others.shape[1], dtype=torch.bool, device=others.device)[:, None]
    gap, which = distance.masked_fill(itself | ~present[:, None, None], math.inf).min(-1)
    return gap, which


def at_wall(outward: Tensor, arena: Tensor) -> Tensor:
    """Whether a ball so far out (videos, objects, 2) is near enough to each axis's wall to be turned back."""
    return outward > arena[:, None] - RADIUS - 1.5


def advance(balls: Balls, generator: torch.Generator) -> Balls:
    """The next frame's balls."""
    present = balls.contrast > 0
    distance, other = nearest_other(balls.position[:, :, None], balls.position, present)
    away = torch.nn.functional.normalize(balls.position - balls.position.take_along_dim(other, 1), dim=-1)
    closing = ((balls.velocity - balls.velocity.take_along_dim(other, 1)) * away).sum(-1) < 0
    collided = present & (distance[..., 0] < CONTACT) & closing
    rebound = rotated(away, SWERVE * balls.spin) * balls.velocity.norm(dim=-1, keepdim=True)
    velocity = torch.where(collided[..., None], rebound, rotated(balls.velocity, balls.curve))
    velocity = torch.where(at_wall(balls.position * velocity.sign(), balls.arena), -velocity, velocity)
    spin = torch.where(collided, _random_spin(balls.spin, generator), balls.spin)
    return replace(balls, position=balls.position + velocity, velocity=velocity, spin=spin, collided=collided)


def simulate(balls: Balls, generator: torch.Generator) -> Iterator[Balls]:
    """Yield these balls, and then those of every later frame."""
    while True:
        yield balls
        balls = advance(balls, generator)


def pixel_centres(device: torch.device) -> Tensor:
    return torch.arange(SIDE, device=device) - (SIDE - 1) / 2


def background(arena: Tensor) -> Tensor:
    """The brightness (videos, y, x) of empty arenas."""
    across, down = (arena[..., None] + 0.5 - pixel_centres(arena.device).abs()).clamp(0, 1).unbind(1)
    return WALL + (FLOOR - WALL) * down[:, :, None] * across[:, None]


def render(balls: Balls, generator: torch.Generator) -> Tensor:
    """Noisy frames (videos, 3, y, x), from about 0 to 1."""
    device = balls.arena.device
    across, down = (pixel_centres(device) - balls.position[..., None]).square().unbind(2)
    cover = (down[..., None] + across[..., None, :]).sqrt_().neg_().add_(RADIUS + 0.5).clamp_(0, 1)
    tint = FLOOR * balls.contrast[..., None] * torch.tensor([*COLOURS.values()], device=device)[balls.kind]
    frames: Tensor = (tint.mT @ cover.flatten(2)).unflatten(2, (SIDE, SIDE)) + background(balls.arena)[
        :, None
    ]
    return frames.add_(torch.randn(frames.shape, generator=generator, device=device), alpha=PIXEL_NOISE)


def _random_spin(like: Tensor, generator: torch.Generator) -> Tensor:
    return 2 * torch.bernoulli(torch.full_like(like, CLOCKWISE_SHARE), generator=generator) - 1

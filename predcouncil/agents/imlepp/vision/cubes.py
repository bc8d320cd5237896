"""Wire cubes for the Necker experiment: their drawings, their hidden depths, and sampled percepts.

A cube is its three edges at one corner. Its drawing is their six picture coordinates, and its latent state
is their three depths. The cube with every depth reversed has the same drawing.
"""

from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor

from predcouncil.agents.imlepp.energy import Landscape
from predcouncil.agents.imlepp.sampler import langevin

# The noise on depths in training. It sets the width of the wells, and so the barrier between them.
DEPTH_NOISE = 0.35
# A tenth of the time that a well takes to relax: longer steps would jump the barrier too easily.
STEP = DEPTH_NOISE**2 / 10
STEPS_A_CYCLE = 10


def cube_from_above(yaw: Tensor, pitch: Tensor) -> tuple[Tensor, Tensor]:
    """Drawings (n, 6) and depths (n, 3). Depth is toward the eye, and the picture's y is up."""
    across = torch.stack([yaw.cos(), 0 * yaw, yaw.sin()], -1)
    up = torch.stack([pitch.sin() * yaw.sin(), pitch.cos(), -pitch.sin() * yaw.cos()], -1)
    return torch.cat([across, up], -1), torch.linalg.cross(across, up)


def training_cubes(cubes: int, from_above: float, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Training data: drawings of cubes and their noisy depths. A fraction `from_above` is seen from above."""
    yaw, pitch, side = torch.rand(3, cubes, generator=generator, device=generator.device)
    drawings, depths = cube_from_above((10 + 70 * yaw).deg2rad(), (10 + 30 * pitch).deg2rad())
    return drawings, torch.normal(
        depths * (from_above - side).sign()[:, None], DEPTH_NOISE, generator=generator
    )


def energy_profile(landscape: Landscape, depths: Tensor) -> tuple[Tensor, Tensor]:
    """Places and energies on the line through the two minima: from below at −1, and from above at 1."""
    descent = langevin(
        landscape.gradient(), torch.cat([-depths, depths]), STEP, torch.Generator(depths.device), 0
    )
    below, above = next(islice(descent, 200, None))
    places = torch.linspace(-2, 2, 81, device=depths.device)
    return places, landscape.energy(below.lerp(above, (places[:, None] + 1) / 2))


def warm_cycles(
    landscape: Landscape,
    start: Tensor,
    generator: torch.Generator,
    *,
    temperature: float | Tensor = 1.0,
    adaptation: float = 0.0,
    recovery: float = 60.0,
) -> Iterator[Tensor]:
    """Yield each cycle's percept, warm-started from the last. The drawing gives no evidence about depth.

    `adaptation` is not in the paper. It adds the energy g a·x, where a follows x over `recovery` cycles, so
    that the well which is held grows shallow.
    """
    learned, fatigue = landscape.gradient(), torch.zeros_like(start)
    steps = langevin(lambda x: learned(x) + adaptation * fatigue, start, STEP, generator, temperature)
    for states in islice(steps, 0, None, STEPS_A_CYCLE):
        yield states
        fatigue.lerp_(states, 1 / recovery)

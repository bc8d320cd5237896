"""`necker`: dwell times of the Necker cube in a learned two-well energy, compared with human data."""

import math
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from pydantic import Field
from torch import Tensor

from predcouncil.agents.imlepp.energy import Energy, Landscape, train_energy
from predcouncil.agents.imlepp.sampler import anneal
from predcouncil.agents.imlepp.tasks import ExperimentRequest, Plan, Task, TaskResult, given
from predcouncil.agents.imlepp.vision.cubes import (
    cube_from_above,
    energy_profile,
    training_cubes,
    warm_cycles,
)
from predcouncil.files.dwell_times import read_dwells
from predcouncil.schemas.record import Record

SEEDS = 5
TEMPERATURES = (0.6, 0.7, 0.85, 1.0)
DISPLAYS = {"nc.csv": "Necker cube", "br.csv": "binocular rivalry", "kde.csv": "kinetic depth"}


class NeckerSettings(Record):
    training_steps: int = Field(800, ge=1, le=100_000)
    chains: int = Field(48, ge=1, le=1000)
    cycles: int = Field(2000, ge=10, le=20_000)
    # The share of cubes that the biased observer has seen from above.
    from_above: float = Field(0.7, gt=0.5, lt=1)
    adaptation: float = Field(2.5, ge=0, le=5)


def plan(run: ExperimentRequest[NeckerSettings]) -> Plan:
    settings = run.settings

    def trials(function: Any, from_above: float = 0.5, **options: Any) -> list[Task]:
        energies = [
            Task("cube energy", train, from_above, settings.training_steps, seed) for seed in run.seeds
        ]
        return [
            Task("viewing the cube", function, energy, settings.chains, settings.cycles, seed, **options)
            for energy, seed in zip(energies, run.seeds, strict=True)
        ]

    return {
        "symmetric": trials(view),
        "biased": trials(view, settings.from_above),
        "cold": trials(resample),
        "adapting": trials(view, adaptation=settings.adaptation),
        "temperatures": trials(heat),
        **(_human_data(run.data.require("bistable")) if run.data.root else {}),
    }


def train(from_above: float, steps: int, seed: int, device: torch.device) -> TaskResult:
    drawings, depths = training_cubes(100_000, from_above, torch.Generator(device).manual_seed(seed))
    return train_energy(depths, drawings, wells=4, hidden=32, steps=steps, batch=1024, seed=seed).arrays()


def view(
    stored: TaskResult, chains: int, cycles: int, seed: int, device: torch.device, **mechanism: Any
) -> dict[str, Tensor]:
    """Simulate viewing. `lean` (cycle, chain) is near 1 for the view from above, and near −1 from below."""
    landscape, drawing, depths = _stimulus(stored, device)
    generator = torch.Generator(device).manual_seed(seed)
    percepts = warm_cycles(landscape, anneal(landscape.repeated(chains), generator), generator, **mechanism)
    lean = torch.stack([percept @ depths[0] for percept in islice(percepts, cycles)])
    places, energies = energy_profile(landscape, depths)
    return {
        "lean": lean,
        "places": places,
        "energies": energies,
        "edges": drawing.view(2, 3),
        "depths": depths[0],
    }


def resample(
    stored: TaskResult, chains: int, cycles: int, seed: int, device: torch.device
) -> dict[str, Tensor]:
    """The ablation without warm starts: each cycle anneals afresh.

    It switches often, so fewer cycles suffice.
    """
    landscape, _, depths = _stimulus(stored, device)
    cycles = max(10, cycles // 20)
    percepts = anneal(landscape.repeated(cycles * chains), torch.Generator(device).manual_seed(seed))
    return {"lean": (percepts @ depths[0]).view(cycles, chains)}


def heat(stored: TaskResult, chains: int, cycles: int, seed: int, device: torch.device) -> dict[str, Tensor]:
    """Simulate viewing at several temperatures. `lean` is (cycle, temperature, chain)."""
    temperatures = torch.tensor(TEMPERATURES, device=device)
    each = temperatures.repeat_interleave(2 * chains)[:, None]
    lean = view(stored, len(each), cycles, seed, device, temperature=each)["lean"]
    return {"temperatures": temperatures, "lean": lean.view(cycles, len(temperatures), -1)}


def _stimulus(stored: TaskResult, device: torch.device) -> tuple[Landscape, Tensor, Tensor]:
    drawing, depths = cube_from_above(*torch.tensor([[math.radians(30)], [math.radians(22)]], device=device))
    return Energy.from_arrays(stored, device=device)(drawing), drawing, depths


def _human_data(folder: Path) -> Plan:
    """Load human dwell times. The Necker cube's table is required, and the other displays are optional."""
    found = [file for file in DISPLAYS if file == "nc.csv" or (folder / file).exists()]
    return {f"people, {DISPLAYS[file]}": [given(file, **read_dwells(folder / file))] for file in found}

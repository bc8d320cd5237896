"""Train the circuit: the climbing fibres' error, backpropagation through time, and Adam.

The loss is summed over a sentence's targets and averaged over a batch's sentences. Its gradient is written
out, since autograd spends longer on a sentence's many small steps than the products take.
"""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from predcouncil.agents.cerebellum.checkpoint import INHIBITORY_COUNTERPARTS
from predcouncil.agents.cerebellum.circuit import (
    Activity,
    PackedSentences,
    Weights,
    fast_dtype,
    forward_pass,
    net_weights,
    output_cells,
    pack,
    signs,
)
from predcouncil.agents.cerebellum.text import UNKNOWN, Grid, contexts, is_target
from predcouncil.errors import UnitError
from predcouncil.schemas.array import Array
from predcouncil.schemas.cerebellum import CircuitDesign

_MOMENTS = ("step", "exp_avg", "exp_avg_sq")
# Within this distance of its target a module's loss is the squared error. Codes have length 1.
NEAR = 0.1
# A bfloat16 matrix product is recompiled for each shape, so targets are padded to a multiple of this.
_ROWS = 16
_leaky_relu_backward = torch.ops.aten.leaky_relu_backward.default


def softmax_error(output: Tensor, answers: Tensor) -> Tensor:
    """The gradient of the cross-entropy: the prediction less the correct answer. It overwrites `output`."""
    error = torch.softmax(output, 2, out=output)
    error[0, torch.arange(len(answers), device=answers.device), answers] -= 1
    return error


def choose_modules(distances: Tensor, exploration: float, rng: np.random.Generator) -> Tensor:
    """For each word, the module that learns: the nearest, or when exploring the second or a random one."""
    modules, words = distances.shape
    nearest = distances.topk(min(2, modules), 0, largest=False).indices
    draw = torch.from_numpy(rng.random(words, np.float32)).to(nearest.device)
    random_module = torch.from_numpy(rng.integers(modules, size=words)).to(nearest.device)
    return nearest[0].where(draw >= exploration, nearest[-1].where(draw >= exploration / 2, random_module))


def code_error(residual: Tensor, distances: Tensor, chosen: Tensor) -> Tensor:
    """The gradient of log(NEAR² + distance²) / 2, for the chosen module alone.

    A squared error would draw a module to the mean of its targets, which spells none of them.
    """
    learns = torch.arange(len(residual), device=residual.device)[:, None] == chosen
    return residual * (learns / (NEAR**2 + distances**2))[..., None]


def _weight_gradient(before: Tensor, error: Tensor) -> Tensor:
    """A weight's gradient: presynaptic activity times postsynaptic error, summed over words."""
    return before.mT.contiguous().bmm(error)


def backpropagate(
    design: CircuitDesign, net: Weights, packed: PackedSentences, activity: Activity, error: Tensor
) -> tuple[Tensor, Weights]:
    """Turn the error of the Purkinje cells' output into that of their input, and the feedback gradients."""
    anatomy, leak = design.anatomy, design.anatomy.leak
    if not activity.relayed:
        return _leaky_relu_backward(error, activity.purkinje, leak, True), {}
    back = {name: net[name].mT.contiguous() for name in ("feedback", "converge", "diverge") if name in net}
    errors, purkinje = error.split(packed.sizes, 1), activity.purkinje.split(packed.sizes, 1)
    granule = activity.granule.split(packed.sizes[1:], 1)
    at_drive, at_granule, at_relay = [], [], []
    for place in range(len(errors) - 1, 0, -1):
        at_drive.append(_leaky_relu_backward(errors[place], purkinje[place], leak, True))
        at_granule.append(
            _leaky_relu_backward(at_drive[-1].bmm(back["feedback"]), granule[place - 1], leak, True)
        )
        if anatomy.relay_cells:
            at_relay.append(at_granule[-1].bmm(back["diverge"]))
        if not design.learning.through_time:
            continue
        earlier = errors[place - 1][:, : packed.sizes[place]]
        if anatomy.relay_cells:
            earlier.add_(at_relay[-1].bmm(back["converge"]))
        else:
            earlier.add_(at_granule[-1], alpha=-1 if anatomy.inhibitory_output else 1)
    at_drive.append(_leaky_relu_backward(errors[0], purkinje[0], leak, True))
    drive_error, granule_error = torch.cat(at_drive[::-1], 1), torch.cat(at_granule[::-1], 1)
    gradients = {
        "feedback": _weight_gradient(activity.granule, drive_error[:, packed.sizes[0] :]),
        "granule_bias": granule_error.sum(1, keepdim=True),
    }
    if anatomy.relay_cells:
        senders = [cells[:, :size] for cells, size in zip(purkinje, packed.sizes[1:], strict=False)]
        gradients["diverge"] = _weight_gradient(torch.cat(activity.relayed, 1), granule_error)
        gradients["converge"] = _weight_gradient(torch.cat(senders, 1), torch.cat(at_relay[::-1], 1))
    return drive_error, gradients


class CircuitTrainer:
    """Trains `weights` in place. `codes` are the word vectors, if the circuit predicts vectors."""

    def __init__(
        self,
        design: CircuitDesign,
        weights: Weights,
        codes: Tensor | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        self.design, self.weights, self.codes = design, weights, codes
        self.device = weights["input"].device
        self.dtype = dtype or fast_dtype(self.device)
        self.signs = signs(design.anatomy)
        self.gradients = {name: torch.zeros_like(value) for name, value in weights.items()}
        self.gradients |= {
            twin: self.gradients[name] for name, twin in INHIBITORY_COUNTERPARTS.items() if twin in weights
        }
        # Each module is a separate parameter, so that momentum cannot move one that was never chosen.
        self.parts = {
            (name, module): part for name, value in weights.items() for module, part in enumerate(value)
        }
        self.adam = torch.optim.Adam(self.parts.values(), design.learning.rate, fused=True)

    def epoch(self, grid: Grid, seed: int, done: int) -> None:
        """Train for one shuffled pass over the sentences. `done` is the number of earlier epochs."""
        learning, rng = self.design.learning, np.random.default_rng([seed, done])
        shuffled = grid[rng.permutation(np.flatnonzero(is_target(grid).any(1)))]
        for start in range(0, len(shuffled), learning.batch):
            left = 1 - (done + start / len(shuffled)) / learning.epochs if learning.decay else 1
            chosen = self.find_gradients(shuffled[start : start + learning.batch], rng, done)
            self.update(learning.rate * left, chosen)

    def find_gradients(self, batch: Grid, rng: np.random.Generator, done: int = 0) -> list[int]:
        """Fill `gradients`, summed over the batch, and return the modules that learn from it."""
        anatomy, net = self.design.anatomy, net_weights(self.weights, self.dtype)
        packed = pack(contexts(batch), self.device)
        following = torch.from_numpy(batch[packed.rows, packed.places + 1]).to(self.device, torch.long)
        target_rows = (following > UNKNOWN).nonzero()[:, 0]
        activity = forward_pass(anatomy, self.weights, net, packed)
        answers, padding = following[target_rows], -len(target_rows) % _ROWS
        purkinje = activity.purkinje.index_select(1, pad(target_rows, (0, padding)))
        output = output_cells(net, purkinje)
        if self.codes is None:
            error, learners = softmax_error(output, answers), [0]
            error[:, len(target_rows) :] = 0
        else:
            residual = output[:, : len(target_rows)] - self.codes[answers]
            distances = residual.norm(dim=2)
            chosen = choose_modules(distances, self.design.learning.exploration / 2**done, rng)
            error = pad(code_error(residual, distances, chosen).to(self.dtype), (0, 0, 0, padding))
            learners = chosen.unique().tolist()
        at_purkinje = torch.zeros_like(activity.purkinje)
        at_purkinje.index_copy_(1, target_rows, error.bmm(net["output"].mT)[:, : len(target_rows)])
        drive_error, found = backpropagate(self.design, net, packed, activity, at_purkinje)
        found |= {
            "output": _weight_gradient(purkinje, error),
            "output_bias": error.sum(1, keepdim=True),
            "purkinje_bias": drive_error.sum(1, keepdim=True),
        }
        for name, gradient in self.gradients.items():
            if name in found:
                gradient.copy_(found[name])
            elif name not in INHIBITORY_COUNTERPARTS.values():
                gradient.zero_()
        for rows, part in zip(self.gradients["input"], drive_error, strict=True):
            rows.index_add_(0, packed.words, part.to(rows.dtype))
        return learners

    def update(self, rate: float, modules: list[int]) -> None:
        """Take one clipped Adam step, then set to zero any sign-restricted weight that changed sign."""
        distinct = [
            value for name, value in self.gradients.items() if name not in INHIBITORY_COUNTERPARTS.values()
        ]
        # Row by row, since the rounding of one long sum would depend on the number of threads.
        rows = torch.cat([torch.linalg.vector_norm(each, dim=-1).view(-1) for each in distinct])
        norm = float(rows.cpu().double().norm()) / self.design.learning.batch
        if not np.isfinite(norm):
            raise UnitError("its activity grew without bound. Try a lower --rate")
        if norm > self.design.learning.clip_norm:
            for each in distinct:
                each.mul_(self.design.learning.clip_norm / norm)
        for (name, module), part in self.parts.items():
            part.grad = self.gradients[name][module] if module in modules else None
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        for name, sign in self.signs.items():
            self.weights[name].clamp_(*((0, None) if sign > 0 else (None, 0)))

    def optimiser_state(self) -> dict[str, Array]:
        """Adam's state as arrays, so that training can resume exactly."""
        return {
            f"{name}.{module}.{moment}": value.cpu().numpy()
            for (name, module), part in self.parts.items()
            for moment, value in self.adam.state[part].items()
        }

    def load_optimiser_state(self, optimiser_state: Mapping[str, Array]) -> None:
        for (name, module), part in self.parts.items():
            if f"{name}.{module}.step" in optimiser_state:
                self.adam.state[part] = {
                    moment: torch.tensor(optimiser_state[f"{name}.{module}.{moment}"], device=self.device)
                    for moment in _MOMENTS
                }

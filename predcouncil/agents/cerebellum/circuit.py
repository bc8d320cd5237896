"""The circuit: granule cells, Purkinje cells, output cells, and the feedback that joins them.

Every tensor leads with the module, of which most variants have one. With f the leaky ReLU:

    Purkinje cells     p(t) = f(input[word(t)] + g(t - 1) @ feedback + purkinje_bias)
    recurrent granules g(t) = f(relay(p(t)) + granule_bias)
    output cells       o(t) = p(t) @ output + output_bias
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import leaky_relu_

from predcouncil.agents.cerebellum.checkpoint import INHIBITORY_COUNTERPARTS, shapes
from predcouncil.agents.cerebellum.text import PADDING, Grid
from predcouncil.engines.devices import is_bfloat16_cpu
from predcouncil.schemas.array import Array
from predcouncil.schemas.cerebellum import Anatomy

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class PackedSentences:
    """Sentences packed without padding: all first words, then all second words, longest sentence first."""

    words: Tensor
    # The number of sentences that have a word at each position.
    sizes: list[int]
    # The row and position of each word in the padded grid.
    rows: Array
    places: Array


@dataclass(frozen=True)
class Activity:
    """The cells' activations as (module, word, cell), in packed order."""

    purkinje: Tensor
    # The feedback that Purkinje cells received from the previous word. First words have none and are omitted.
    granule: Tensor
    relayed: list[Tensor]


def pack(grid: Grid, device: torch.device) -> PackedSentences:
    present = grid != PADDING
    longest_first = np.argsort(-present.sum(1), kind="stable")
    places, ranks = present[longest_first].T.nonzero()
    rows = longest_first[ranks]
    words = torch.from_numpy(grid[rows, places]).to(device, torch.long)
    return PackedSentences(words, np.bincount(places).tolist(), rows, places)


def fast_dtype(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if is_bfloat16_cpu(device) else torch.float32


def signs(anatomy: Anatomy) -> dict[str, int]:
    """The synapses that may only excite (1) or only inhibit (-1)."""
    found: dict[str, int] = {}
    if anatomy.inhibitory_output:
        found |= {"output": -1, "converge": -1} if anatomy.relay_cells else {"output": -1}
    if anatomy.signed_input:
        found |= dict.fromkeys(INHIBITORY_COUNTERPARTS, 1) | dict.fromkeys(
            INHIBITORY_COUNTERPARTS.values(), -1
        )
    return found


def initial_weights(anatomy: Anatomy, words: int, seed: int) -> Weights:
    generator = torch.Generator().manual_seed(seed)
    weights = {}
    for name, shape in shapes(anatomy, words).items():
        # One input cell fires at a time, so its synapses do not shrink with their number.
        spread = 0.1 if name.startswith("input") else 0 if name.endswith("bias") else shape[1] ** -0.5
        weights[name] = spread * torch.randn(shape, generator=generator)
    return weights | {name: sign * weights[name].abs() for name, sign in signs(anatomy).items()}


def net_weights(weights: Mapping[str, Tensor], dtype: torch.dtype) -> Weights:
    """The net weights for matrix products. Input weights are omitted, since they are only indexed."""
    net = {name: value for name, value in weights.items() if not name.startswith("input")}
    if INHIBITORY_COUNTERPARTS["feedback"] in net:
        net["feedback"] = net["feedback"] + net.pop(INHIBITORY_COUNTERPARTS["feedback"])
    return {name: value.to(dtype) for name, value in net.items()}


def word_drive(weights: Mapping[str, Tensor], words: Tensor) -> Tensor:
    """The input that each word gives the Purkinje cells: for a one-hot word, one row of the weights."""
    drive = weights["input"].index_select(1, words)
    if INHIBITORY_COUNTERPARTS["input"] in weights:
        drive += weights[INHIBITORY_COUNTERPARTS["input"]].index_select(1, words)
    return drive


def recurrent_granules(anatomy: Anatomy, net: Weights, purkinje: Tensor) -> tuple[Tensor, Tensor]:
    """g(t), and the activity of the output cells that relay p(t) to them."""
    if anatomy.relay_cells:
        relayed = purkinje.bmm(net["converge"])
        return leaky_relu_(net["granule_bias"].baddbmm(relayed, net["diverge"]), anatomy.leak), relayed
    relayed = -purkinje if anatomy.inhibitory_output else purkinje
    return leaky_relu_(relayed + net["granule_bias"], anatomy.leak), relayed


def forward_pass(
    anatomy: Anatomy, weights: Mapping[str, Tensor], net: Weights, packed: PackedSentences
) -> Activity:
    drive = word_drive(weights, packed.words).to(net["output"].dtype).add_(net["purkinje_bias"])
    if not anatomy.feedback:
        return Activity(leaky_relu_(drive, anatomy.leak), drive[:, :0], [])
    first, *later = drive.split(packed.sizes, 1)
    purkinje, granules, relays = [leaky_relu_(first, anatomy.leak)], [drive[:, :0]], []
    for heard in later:
        granule, relayed = recurrent_granules(anatomy, net, purkinje[-1][:, : heard.shape[1]])
        purkinje.append(leaky_relu_(granule.bmm(net["feedback"]).add_(heard), anatomy.leak))
        granules.append(granule)
        relays.append(relayed)
    return Activity(torch.cat(purkinje, 1), torch.cat(granules, 1), relays)


def output_cells(net: Weights, purkinje: Tensor) -> Tensor:
    return net["output_bias"].baddbmm(purkinje, net["output"])

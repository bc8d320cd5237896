"""Run a trained circuit to get its cells' activity and its next-word predictions."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from predcouncil.agents.cerebellum.checkpoint import Checkpoint
from predcouncil.agents.cerebellum.circuit import (
    PackedSentences,
    fast_dtype,
    forward_pass,
    initial_weights,
    net_weights,
    output_cells,
    pack,
)
from predcouncil.agents.cerebellum.text import (
    CANDIDATES,
    PADDING,
    UNKNOWN,
    Grid,
    contexts,
    encode_sentences,
    is_target,
)
from predcouncil.engines.devices import best_device
from predcouncil.schemas.array import Array

_SENTENCES_AT_ONCE = 128


class Circuit:
    """A circuit with fixed weights.

    `untrained` is a seed for random weights to use instead of the learned ones, and `blocked` cuts the
    feedback.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        *,
        untrained: int | None = None,
        blocked: bool = False,
        dtype: torch.dtype | None = None,
        device: torch.device | None = None,
    ) -> None:
        anatomy, self.words = checkpoint.design.anatomy, len(checkpoint.vocabulary)
        self.anatomy = anatomy.model_copy(update={"feedback": anatomy.feedback and not blocked})
        self.device = device or best_device()
        weights = checkpoint.weights if untrained is None else initial_weights(anatomy, self.words, untrained)
        self.weights = {name: torch.as_tensor(value, device=self.device) for name, value in weights.items()}
        self.net = net_weights(self.weights, dtype or fast_dtype(self.device))
        self.codes = None if checkpoint.codes is None else torch.tensor(checkpoint.codes, device=self.device)

    def purkinje(self, packed: PackedSentences) -> Tensor:
        return forward_pass(self.anatomy, self.weights, self.net, packed).purkinje

    def activity(self, grid: Grid) -> tuple[Array, Array]:
        """The activity of Purkinje cells and of output cells, each (word, cell) in reading order."""
        packed = pack(grid, self.device)
        purkinje = self.purkinje(packed)[:, np.lexsort((packed.places, packed.rows))]
        output = output_cells(self.net, purkinje).float()
        if self.codes is None:
            output = output.softmax(2)
        first, second = (each.transpose(0, 1).flatten(1).float().cpu().numpy() for each in (purkinje, output))
        return first, second

    def expected(self, purkinje: Tensor, count: int = CANDIDATES) -> Tensor:
        """Predicted words (word, candidate): the most active output cells, or each module's nearest word."""
        output = output_cells(self.net, purkinje)
        if self.codes is None:
            return output[0, :, UNKNOWN + 1 :].topk(min(count, self.words - 1)).indices + UNKNOWN + 1
        # Codes have equal length, so the nearest one has the largest dot product.
        known = self.codes[UNKNOWN + 1 :].T
        nearest = [(each.float() @ known).cpu().numpy().argmax(1) for each in output[:count]]
        return torch.from_numpy(np.stack(nearest, 1)) + UNKNOWN + 1

    def candidates(self, grid: Grid, count: int = CANDIDATES) -> Array:
        """The most likely next words as (target, candidate), in reading order."""
        if not self.anatomy.feedback:
            alone = np.arange(self.words, dtype=np.int16)[:, None]
            after = self.expected(self.purkinje(pack(alone, self.device)), count).cpu().numpy()
            return np.asarray(after[grid[:, :-1][is_target(grid)]])
        return np.concatenate(list(self._candidates(grid[is_target(grid).any(1)], count)))

    def _candidates(self, grid: Grid, count: int) -> Iterator[Array]:
        for start in range(0, len(grid), _SENTENCES_AT_ONCE):
            batch = grid[start : start + _SENTENCES_AT_ONCE]
            packed = pack(contexts(batch), self.device)
            index = np.full(is_target(batch).shape, PADDING)
            index[packed.rows, packed.places] = np.arange(len(packed.rows))
            yield self.expected(self.purkinje(packed)[:, index[is_target(batch)]], count).cpu().numpy()


def predict_next_words(
    checkpoint: Checkpoint, words: Sequence[str], count: int, blocked: bool
) -> tuple[tuple[str, float | None], ...]:
    """The words expected next, each with its probability if the circuit gives one."""
    circuit = Circuit(checkpoint, blocked=blocked, dtype=torch.float32)
    purkinje = circuit.purkinje(pack(encode_sentences([words], checkpoint.vocabulary), circuit.device))[
        :, -1:
    ]
    odds = output_cells(circuit.net, purkinje)[0, 0].softmax(0)
    return tuple(
        (str(checkpoint.vocabulary[word]), float(odds[word]) if circuit.codes is None else None)
        for word in circuit.expected(purkinje, count)[0].tolist()
    )

"""Run the language model one symbol at a time: predict, infer, and pass each finished word upward."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from predcouncil.agents.imlepp.language.alphabets import GAP
from predcouncil.agents.imlepp.language.model import Language

_MOST_ROWS = 512


@dataclass(frozen=True)
class LanguageState:
    """The model's state, with a row for each text.

    A memory is (row, 2, size): an LSTM's output and its cell.
    """

    symbol_memory: Tensor
    word_memory: Tensor
    # The form of the word so far, as the word pipeline would receive it.
    form: Tensor
    # z of the last finished word, which is what the hub receives.
    word: Tensor

    def __getitem__(self, rows: Tensor | slice) -> "LanguageState":
        return LanguageState(*(part[rows] for part in vars(self).values()))

    def __setitem__(self, rows: Tensor | slice, other: "LanguageState") -> None:
        for part, new in zip(vars(self).values(), vars(other).values(), strict=True):
            part[rows] = new

    def __len__(self) -> int:
        return len(self.form)

    def repeated(self, times: int) -> "LanguageState":
        return self[torch.arange(len(self)).repeat_interleave(times)]


class ProcessingCost(NamedTuple):
    """The processing cost of each symbol. Surprisals are in nats."""

    surprisal: Tensor
    # With the word pipeline cut off.
    surprisal_alone: Tensor
    # Steps of descent.
    settling: Tensor
    # ‖z − x‖
    boundary_signal: Tensor
    # 1 if the symbol showed that a word had ended, and then the word unit's ½ (z − x)ᵀ Π (z − x).
    ends_word: Tensor
    mismatch: Tensor


class ReadingOutput(NamedTuple):
    # (text, symbol), with zeros past a text's end
    cost: ProcessingCost
    state: LanguageState


@torch.no_grad()
def initial_state(model: Language, rows: int) -> LanguageState:
    sizes, zeros = model.sizes, model.codes.new_zeros
    memory = _lstm_step(model.symbol_memory, model.codes[[GAP] * rows], zeros(rows, 2, sizes.symbol_memory))
    return LanguageState(
        memory, zeros(rows, 2, sizes.word_memory), model.form(memory[:, 0]), zeros(rows, sizes.form)
    )


def expectation(model: Language, state: LanguageState, hub: Tensor | None = None) -> Tensor:
    return model.expectation(state.word_memory[:, 0], hub)


@torch.no_grad()
def perceive(
    model: Language, state: LanguageState, symbols: Tensor, hub: Tensor | None = None, gaps: bool = True
) -> tuple[ProcessingCost, LanguageState]:
    """Process one symbol. The memory receives only the percept g(z) on which the unit has settled."""
    shown, expected, target = state.symbol_memory[:, 0], expectation(model, state, hub), model.codes[symbols]
    predictions = torch.stack([model.predict(shown, expected), model.predict(shown, None)])
    surprisal, alone = model.symbol_unit.surprise(predictions, "symbol", target)
    # With no gaps, the prediction made alone is corrected too: that is `Language.boundary_signal`.
    unit_state = model.infer_symbol(predictions[: 1 if gaps else 2], symbols)
    signal = unit_state.mismatch[-1]
    ends = symbols == GAP if gaps else signal > model.threshold
    mismatch, word_memory, word = torch.zeros_like(alone), state.word_memory.clone(), state.word.clone()
    if ends.any():
        understood = model.infer_word(expected[ends], state.form[ends])
        mismatch[ends], word[ends] = understood.prior_energy, understood.latent
        word_memory[ends] = _lstm_step(model.word_memory, understood.latent, word_memory[ends])
    percept = model.symbol_unit.generate(unit_state.latent[0], "symbol")
    memory = _lstm_step(model.symbol_memory, percept, state.symbol_memory)
    cost = ProcessingCost(surprisal, alone, unit_state.steps[0].float(), signal, ends.float(), mismatch)
    return cost, replace(
        state, symbol_memory=memory, word_memory=word_memory, form=model.form(memory[:, 0]), word=word
    )


def read(
    model: Language,
    texts: Sequence[bytes],
    start: LanguageState | None = None,
    hub: Tensor | None = None,
    gaps: bool = True,
) -> ReadingOutput:
    """Read a batch of texts, each from a fresh state or its row of `start`. `hub` is (text, size)."""
    device = model.codes.device
    state = (initial_state(model, len(texts)) if start is None else start).repeated(1)
    lengths = torch.tensor([len(text) for text in texts], device=device)
    symbols = torch.tensor([list(text.ljust(int(lengths.max()), b"\0")) for text in texts], device=device)
    efforts = torch.zeros(len(ProcessingCost._fields), *symbols.shape, device=device)
    for group in lengths.argsort().split(_MOST_ROWS):
        for place in range(int(lengths[group].max())):
            rows = group[lengths[group] > place]
            context = None if hub is None else hub[rows]
            cost, state[rows] = perceive(model, state[rows], symbols[rows, place], context, gaps)
            efforts[:, rows, place] = torch.stack(cost)
    return ReadingOutput(ProcessingCost(*efforts), state)


def _lstm_step(memory: nn.LSTM, inputs: Tensor, before: Tensor) -> Tensor:
    return torch.stack(torch.lstm_cell(inputs, before.unbind(1), *memory.parameters()), 1)

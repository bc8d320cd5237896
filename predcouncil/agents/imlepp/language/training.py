"""Train the language model. Both units are clamped to their data, so whole windows train in parallel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from predcouncil.agents.imlepp.language.alphabets import GAP
from predcouncil.agents.imlepp.language.model import Language, LanguageConfig
from predcouncil.engines.devices import is_bfloat16_cpu

_RATE = 0.015
# The word pipeline's inputs are dense, and at the full rate its gates saturate.
_WORD_RATE_FACTOR = 0.3
# The share of windows read with the word pipeline cut off, so that the symbol pipeline can stand alone.
_WORD_DROPOUT = 0.125
# In text with no gaps, the share of training that passes before the errors are trusted to mark words.
_BEFORE_WORDS = 0.75
_AVERAGING = 0.1
_FORM_WEIGHT = 0.1


@dataclass(frozen=True)
class SymbolStream:
    """Concatenated sentences.

    In text without gaps, `word_rate` is the fraction of symbols that start a word.
    """

    symbols: NDArray[np.uint8]
    starts: NDArray[np.int64]
    alphabet: str = "characters"
    word_rate: float | None = None

    @classmethod
    def of(cls, sentences: Sequence[bytes], alphabet: str = "characters", gaps: bool = True) -> Self:
        kept = sentences if gaps else [without_gaps(sentence) for sentence in sentences]
        symbols = np.frombuffer(b"".join(kept), np.uint8)
        word_rate = None if gaps else sum(sentence.count(GAP) for sentence in sentences) / len(symbols)
        return cls(symbols, np.cumsum([0, *map(len, kept[:-1])]), alphabet, word_rate)

    def windows(self, rows: int, length: int, random: np.random.Generator) -> Tensor:
        """Draw random training windows. Each is a gap followed by text from the start of a sentence."""
        places = random.choice(self.starts, rows)[:, None] + np.arange(length)
        text = torch.tensor(self.symbols.take(places, mode="wrap"), dtype=torch.long)
        return nn.functional.pad(text, (1, 0), value=GAP)


def without_gaps(sentence: bytes) -> bytes:
    return sentence.replace(bytes([GAP]), b"")


@dataclass(frozen=True)
class ForwardPass:
    """The result of a forward pass.

    Entry t of a window concerns the symbol after t, and the words of all windows are concatenated.
    """

    # (window, symbol), in nats
    surprisal: Tensor
    # (word, size): each word's form, and the expectation that it met
    forms: Tensor
    expectations: Tensor


def clamped_pass(
    model: Language,
    windows: Tensor,
    hub: Tensor | None = None,
    alone: int = 0,
    find_ends: Callable[[Tensor, Tensor], Tensor] | None = None,
) -> ForwardPass:
    """Read windows (row, symbol) that start with a gap. `hub` is (row, 1 or symbol − 1, size).

    The first `alone` rows hear nothing from the word pipeline. `find_ends` takes the place of gaps.
    """
    states, following = model.symbol_memory(model.codes[windows[:, :-1]])[0], windows[:, 1:]
    ends = find_ends(states, following) if find_ends else following == GAP
    # A word's end shows only in the symbol after it, so that symbol is predicted without the word.
    words_before = ends.cumsum(1) - ends.long()
    forms = model.form(states[ends])
    # Few distinct lengths, as oneDNN prepares a kernel for each.
    longest = int(words_before.max()) // 8 * 8 + 8
    by_word = forms.new_zeros(len(windows), longest, forms.shape[1])
    by_word[ends.nonzero()[:, 0], words_before[ends]] = forms
    word_states = nn.functional.pad(model.word_memory(by_word)[0], (0, 0, 1, 0))
    rows = torch.arange(len(windows), device=windows.device)[:, None]
    in_force = word_states.flatten(0, 1).index_select(0, (rows * (longest + 1) + words_before).flatten())
    expectations = model.expectation(in_force.unflatten(0, ends.shape), hub)
    prediction = model.predict(states, expectations * (rows >= alone)[..., None])
    return ForwardPass(model.readout.energy(prediction, model.codes[following]), forms, expectations[ends])


def fit(model: Language, losses: Callable[[int], Tensor], steps: int, rate: float = _RATE) -> Language:
    """Minimise `losses(step)` over the weights that are not frozen."""
    slow = set(model.word_memory.parameters())
    groups = [
        {"params": [each for each in model.parameters() if each not in slow], "peak": rate},
        {"params": [each for each in model.parameters() if each in slow], "peak": rate * _WORD_RATE_FACTOR},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.03, fused=True)
    for step in range(steps):
        with torch.autocast("cpu", torch.bfloat16, enabled=is_bfloat16_cpu(model.codes.device)):
            loss = losses(step)
        loss.backward()
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min((step + 1) / 10, 1.5 * (1 - step / steps), 1)
        optimiser.step()
        optimiser.zero_grad()
    return model


def loss_of(model: Language, seen: ForwardPass) -> Tensor:
    """The sum of both levels' prediction errors. Forms are targets, so no gradient moves them."""
    if not len(seen.forms):
        return seen.surprisal.mean()
    variance: Tensor = (model.next_form(seen.expectations) - seen.forms.detach()).square().mean(0)
    model.form_variance.lerp_(variance.detach(), _AVERAGING)
    return seen.surprisal.mean() + _FORM_WEIGHT * variance.mean()


def train(
    stream: SymbolStream, sizes: LanguageConfig, seed: int, device: torch.device | str = "cpu"
) -> dict[str, NDArray[Any]]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model = Language(stream.alphabet, sizes).to(device)
    random = np.random.default_rng(seed)

    def by_error(states: Tensor, following: Tensor) -> Tensor:
        assert stream.word_rate is not None
        with torch.no_grad(), torch.autocast(states.device.type, enabled=False):
            signal = model.boundary_signal(states.float(), following)
        level = signal.quantile(1 - stream.word_rate)
        model.threshold = level if model.threshold.isinf() else model.threshold.lerp(level, _AVERAGING)
        return signal > model.threshold

    def losses(step: int) -> Tensor:
        windows = stream.windows(sizes.batch, sizes.window, random).to(device)
        finds_words = stream.word_rate is not None and step >= _BEFORE_WORDS * sizes.steps
        alone = int(_WORD_DROPOUT * sizes.batch)
        return loss_of(model, clamped_pass(model, windows, None, alone, by_error if finds_words else None))

    return fit(model, losses, sizes.steps).arrays()

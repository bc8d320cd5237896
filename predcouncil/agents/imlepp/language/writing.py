"""Train the word pipeline's energy, and generate text by sampling a word form and drafting spellings."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from predcouncil.agents.imlepp.energy import Energy, train_energy
from predcouncil.agents.imlepp.language.alphabets import GAP
from predcouncil.agents.imlepp.language.model import Language
from predcouncil.agents.imlepp.language.reading import LanguageState, expectation, perceive
from predcouncil.agents.imlepp.language.training import SymbolStream, clamped_pass
from predcouncil.agents.imlepp.sampler import anneal

_LONGEST_WORD = 24


def train_word_energy(
    trained: Mapping[str, NDArray[Any]],
    stream: SymbolStream,
    steps: int,
    seed: int,
    device: torch.device | str = "cpu",
) -> dict[str, NDArray[Any]]:
    """Train E(next form; expectation) by denoising the forms that the trained pipelines produce."""
    model, random = Language.from_arrays(trained, device), np.random.default_rng(seed)
    windows = stream.windows(2 * steps, model.sizes.window, random).to(device)
    passes = [clamped_pass(model, part) for part in windows.split(64)]
    forms = torch.cat([each.forms for each in passes])
    expectations = torch.cat([each.expectations for each in passes])
    return train_energy(forms, expectations, steps=steps, rate=3e-3, seed=seed).arrays()


@torch.no_grad()
def write(
    model: Language,
    state: LanguageState,
    words: int,
    generator: torch.Generator,
    *,
    hub: Tensor | None = None,
    energy: Energy | None = None,
    drafts: int = 4,
    temperature: float = 1.0,
) -> tuple[list[str], LanguageState]:
    """Generate words from each row of `state`, which must be at the start of a word.

    With an `energy`, the form that is meant is sampled from it, and the nearest of several drafts is kept.
    """
    written: list[list[int]] = [[] for _ in range(len(state))]
    drafts = drafts if energy else 1
    hubs = None if hub is None else hub.repeat_interleave(drafts, 0)
    for _ in range(words):
        spellings, after = _draft(model, state.repeated(drafts), hubs, generator, temperature)
        kept = torch.arange(len(state), device=state.form.device) * drafts
        if energy:
            meant = anneal(energy(expectation(model, state, hub)), generator)
            kept += (after.word.unflatten(0, (-1, drafts)) - meant[:, None]).square().sum(-1).argmin(1)
        for text, spelling in zip(written, spellings[kept].tolist(), strict=True):
            text += spelling[: spelling.index(GAP) + 1]
        state = after[kept]
    return [model.alphabet.show(text) for text in written], state


def _draft(
    model: Language, state: LanguageState, hub: Tensor | None, generator: torch.Generator, temperature: float
) -> tuple[Tensor, LanguageState]:
    """Sample one word for each row. Only the alphabet's symbols compete, so every feature bundle is valid."""
    spellings = torch.full((len(state), _LONGEST_WORD + 1), GAP, device=state.form.device)
    rows = torch.arange(len(state), device=state.form.device)
    for place in range(_LONGEST_WORD + 1):
        now, context = state[rows], None if hub is None else hub[rows]
        prediction = model.predict(now.symbol_memory[:, 0], expectation(model, now, context))
        energies = model.readout.energy(prediction[:, None], model.codes)
        if place == 0:
            energies[:, GAP] = torch.inf
        if place < _LONGEST_WORD:
            chances = (-energies / temperature).softmax(-1)
            spellings[rows, place] = torch.multinomial(chances, 1, generator=generator)[:, 0]
        _, state[rows] = perceive(model, now, spellings[rows, place], context)
        rows = rows[spellings[rows, place] != GAP]
        if not len(rows):
            break
    return spellings, state

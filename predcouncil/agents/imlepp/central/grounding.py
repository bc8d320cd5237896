"""Condition trained pipelines on the central hub. The new weights start at 0, so at first nothing changes."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from predcouncil.agents.imlepp.energy import Energy
from predcouncil.agents.imlepp.language.alphabets import GAP
from predcouncil.agents.imlepp.language.model import Language
from predcouncil.agents.imlepp.language.training import clamped_pass


def energy_with_hub(energy: Energy, hub: int) -> Energy:
    """Copy an energy, adding `hub` dimensions to the end of its condition."""
    size, condition, wells, hidden = energy.shape
    wider, weights = Energy(size, condition + hub, wells, hidden), energy.state_dict()
    weights |= {name: pad(weights[name], (0, hub)) for name in ("features.0.weight", "trend.weight")}
    wider.load_state_dict(weights)
    return wider.to(energy.trend.weight.device).requires_grad_(False)


def trainable_copy(model: Language, hub: int = 0) -> Language:
    """Copy a language model for fine-tuning.

    Its symbol memory is frozen, so that word forms do not change.
    """
    copy = Language(model.alphabet.name, model.sizes.model_copy(update={"hub": hub}))
    copy.load_state_dict(model.state_dict() | {"from_hub": copy.from_hub})
    copy.symbol_memory.requires_grad_(False)
    return copy.to(model.codes.device)


def encode_sentences(model: Language, sentences: Sequence[str]) -> Tensor:
    """Encode sentences as (sentence, symbol), each starting with a gap and padded with gaps."""
    spelled = [model.alphabet.spell(sentence) for sentence in sentences]
    longest = max(map(len, spelled))
    rows = [[GAP, *each.ljust(longest, bytes([GAP]))] for each in spelled]
    return torch.tensor(rows, device=model.codes.device)


def word_surprisal(model: Language, windows: Tensor, words: int, hub: Tensor | None = None) -> Tensor:
    """Surprisal (sentence, word) in nats, for sentences of `words` words. `hub` is (sentence, word, size)."""
    gaps = (windows[:, 1:] == GAP).long()
    in_word = ((gaps.cumsum(1) - gaps)[..., None] == torch.arange(words, device=gaps.device)).float()
    surprisal = clamped_pass(model, windows, None if hub is None else in_word @ hub).surprisal
    return (surprisal[..., None] * in_word).sum(1)

"""Fine-tune GPT-2's top layers to predict the next word and a deep representation of a distant word."""

import math
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear, normalize
from transformers import GPT2LMHeadModel
from transformers.pytorch_utils import Conv1D

from predcouncil.agents.training.objective import Examples, Objective, weighted_mean
from predcouncil.engines.templates import load_tokenizer
from predcouncil.engines.transformers.fast_layers import fuse_activations
from predcouncil.schemas.training import LongRange, Measures

# Their logits are 26 MB, which the allocator reuses. Larger ones are mapped afresh, at a cost for each page.
_TOKENS_AT_ONCE = 128


def language_loss(states: Tensor, unembedding: Tensor, following: Tensor) -> Tensor:
    """The next token's mean cross-entropy.

    The unembedding is frozen, so logits are freed before the backward pass.
    """
    loss, slopes = states.new_zeros(()), list[Tensor]()
    for part, tokens in zip(states.split(_TOKENS_AT_ONCE), following.split(_TOKENS_AT_ONCE), strict=True):
        own = cross_entropy(linear(part, unembedding).float(), tokens, reduction="sum") / len(following)
        slopes += torch.autograd.grad(own, part) if states.requires_grad else ()
        loss += own.detach()
    # The added term is zero, and has the loss's gradient.
    return loss + ((states - states.detach()) * torch.cat(slopes)).sum() if slopes else loss


def high_level_loss(forecasts: Tensor, targets: Tensor, negatives: Tensor, temperature: float) -> Tensor:
    """−log(exp(cos(f, y) / τ) / Σ exp(cos(f, y′) / τ)), where y′ runs over y and the negatives.

    `forecasts` and `targets` are (word, feature), and the result is their mean.
    """
    # The cosines of GPT-2's activations lie too close together for 16 bits.
    with torch.autocast(forecasts.device.type, enabled=False):
        forecasts, targets, negatives = (normalize(each.float()) for each in (forecasts, targets, negatives))
        cosines = torch.cat([(forecasts * targets).sum(1, keepdim=True), forecasts @ negatives.T], 1)
        return -(cosines / temperature).log_softmax(1)[:, 0].mean()


def mixed_loss(high_level: Tensor, language: Tensor, alpha: float) -> Tensor:
    """L = α′ L_high-level + (1 − α′) L_language, with α′ such that the first term is the share α of L."""
    weight = (alpha * language / (alpha * language + (1 - alpha) * high_level)).detach()
    return weight * high_level + (1 - weight) * language


def distant_pairs(starts: Tensor, top: Tensor, fixed: Tensor, distance: int) -> tuple[Tensor, Tensor]:
    """`top` at each word's last token, and the mean of `fixed` over the word `distance` later.

    `starts` marks the tokens that begin a word. A passage's last word may be cut, and is left out.
    """
    bounds = starts.nonzero()[:, 0]
    words = max(len(bounds) - 1, 0)
    members = starts.cumsum(0) == torch.arange(1, words + 1, device=starts.device)[:, None]
    with torch.autocast(fixed.device.type, enabled=False):
        means = members.float() @ fixed.float() / members.sum(1, keepdim=True)
    return top[bounds[1:][:-distance] - 1], means[distance:]


def word_starts(tokenizer: Any, settings: LongRange) -> Tensor:
    """Whether each token of the vocabulary begins a word. GPT-2 spells a leading space as Ġ."""
    pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    return torch.tensor([settings.distance_in == "tokens" or piece.startswith("Ġ") for piece in pieces])


def _pretrained(folder: Path) -> Any:
    return GPT2LMHeadModel.from_pretrained(
        folder, dtype=torch.float32, use_safetensors=True, attn_implementation="sdpa"
    ).requires_grad_(False)


class LongRangeObjective(Objective):
    starts: Tensor
    queue: Tensor
    unembedding: Tensor

    def __init__(self, settings: LongRange, folder: Path, matmul_dtype: torch.dtype) -> None:
        super().__init__()
        self.settings, self.tokenizer = settings, load_tokenizer(folder)
        self.folder, self.network = folder, _pretrained(folder)
        fuse_activations(self.network)
        body, frozen = self.network.transformer, settings.first_trained_layer - 1
        # The untuned network is this one up to the first trained layer, so only the rest of it is copied.
        last = [body.ln_f] if settings.layer == len(body.h) else []
        self.untuned = deepcopy(torch.nn.Sequential(*body.h[frozen : settings.layer], *last))
        self.trained = torch.nn.ModuleList([*body.h[frozen:], body.ln_f]).requires_grad_(True)
        width = self.network.config.hidden_size
        self.head = torch.nn.Linear(width, width).requires_grad_(settings.alpha > 0)
        # Cosines ignore scale. At the usual one, GPT-2's few outsized units would long drown what is learned.
        torch.nn.init.normal_(self.head.weight, std=1e-3)
        torch.nn.init.zeros_(self.head.bias)
        # Random directions stand in until the first batches have filled it.
        self.register_buffer("queue", torch.randn(settings.negatives, width))
        self.register_buffer("starts", word_starts(self.tokenizer, settings))
        # GPT-2's logits lie near −100, where bfloat16 steps by 0.5. Centring leaves their softmax as it is.
        rows = self.network.lm_head.weight
        self.register_buffer("unembedding", (rows - rows.mean(0)).to(matmul_dtype))
        # Autocast would otherwise convert the frozen weights in every pass. `save` reads them again in full.
        for module in (*body.h[:frozen].modules(), *self.untuned.modules()):
            if isinstance(module, Conv1D):
                module.to(matmul_dtype)

    def train(self, mode: bool = True) -> Self:
        """The frozen layers also give the targets, so they never drop out."""
        super().train(False)
        self.trained.train(mode and self.settings.dropout)
        return self

    def trainable_state(self) -> dict[str, Tensor]:
        return super().trainable_state() | {"queue": self.queue}

    def loss(self, batch: Examples, step: int) -> tuple[Tensor, Measures]:
        alpha, losses = self.settings.alpha, {}
        ids, top, fixed = self._read(batch)
        if alpha < 1:
            losses["language"] = self._language_loss(ids, top)
        if alpha > 0:
            forecasts, targets = map(torch.cat, zip(*self._forecasts(ids, top, fixed), strict=True))
            losses["high_level"] = high_level_loss(forecasts, targets, self.queue, self.settings.temperature)
            self.queue = torch.cat([self.queue, targets])[-self.settings.negatives :]
        measures = {name: value.item() for name, value in losses.items()}
        if 0 < alpha < 1:
            return mixed_loss(losses["high_level"], losses["language"], alpha), measures
        return losses.popitem()[1], measures

    def measure(self, batches: Sequence[Examples]) -> Measures:
        """The negatives are the words of the other held-out passages, so they are the same at every step."""
        language, pairs = [], []
        for batch in batches:
            ids, top, fixed = self._read(batch)
            language.append({"language": self._language_loss(ids, top).item()})
            pairs += self._forecasts(ids, top, fixed) if self.settings.alpha else []
        high_level = []
        for index, (forecasts, targets) in enumerate(pairs):
            others = torch.cat([words for _, words in pairs[index + 1 :] + pairs[:index]])
            negatives = others[: self.settings.negatives]
            loss = high_level_loss(forecasts, targets, negatives, self.settings.temperature)
            high_level.append({"high_level": loss.item(), "chance": math.log1p(len(negatives))})
        return weighted_mean(language, [len(batch) for batch in batches]) | weighted_mean(
            high_level, [len(targets) for _, targets in pairs]
        )

    def save(self, folder: Path) -> None:
        network = _pretrained(self.folder)
        tuned = {name: weight for name, weight in self.network.named_parameters() if weight.requires_grad}
        network.load_state_dict(tuned, strict=False)
        network.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _read(self, batch: Examples) -> tuple[Tensor, Tensor, Tensor]:
        """The tokens; the top layer from the start token on; and the untuned target layer at each token."""
        ids = torch.tensor(np.stack([each.values for each in batch]), device=self.queue.device).long()
        # As in a sweep, a start token takes the first position and its outsized activations.
        start = torch.full_like(ids[:, :1], self.tokenizer.eos_token_id)
        layers = self.network.transformer(
            torch.cat([start, ids], 1), output_hidden_states=True, use_cache=False
        ).hidden_states
        shared = layers[min(self.settings.layer, self.settings.first_trained_layer - 1)]
        return ids, layers[-1], (self.untuned(shared) if self.settings.alpha else shared)[:, 1:]

    def _language_loss(self, ids: Tensor, top: Tensor) -> Tensor:
        return language_loss(top[:, :-1].flatten(0, 1), self.unembedding, ids.flatten())

    def _forecasts(self, ids: Tensor, top: Tensor, fixed: Tensor) -> list[tuple[Tensor, Tensor]]:
        passages = zip(self.starts[ids], self.head(top[:, 1:]), fixed, strict=True)
        return [distant_pairs(*passage, self.settings.distance) for passage in passages]

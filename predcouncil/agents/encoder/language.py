"""Extract a causal language model's activations for each word of a story, for all layers in one pass."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModel

from predcouncil.engines import hub
from predcouncil.engines.devices import best_device
from predcouncil.engines.templates import load_tokenizer
from predcouncil.engines.transformers.runtime import dtype_for, for_inference, load_small
from predcouncil.errors import UnitError
from predcouncil.files.brain.transcripts import Text
from predcouncil.schemas.array import Array
from predcouncil.schemas.council import Model
from predcouncil.schemas.sweep import SweepModel


def windows(tokens: int, length: int, stride: int) -> Iterator[tuple[int, int, int]]:
    """Yield sliding windows as (start, first new token, end).

    After the first, a window has `length` - `stride` tokens of context before its new ones.
    """
    done = 0
    while done < tokens:
        end = min(tokens, done + stride if done else length)
        yield max(0, end - length), done, end
        done = end


class LanguageModel:
    """A language model as a feature extractor. With a `seed`, it has untrained weights from that seed."""

    def __init__(self, model: SweepModel, weights: Model, seed: int | None = None) -> None:
        folder = hub.files(weights)
        self.tokenizer = load_tokenizer(folder)
        self.network = load_small(AutoModel, weights) if seed is None else untrained_network(weights, seed)
        # A window's first position takes outsized activations, so a start token fills it, not a word.
        start = (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id)
        self.start = [token for token in start if token is not None][:1]
        limit = getattr(self.network.config.get_text_config(), "max_position_embeddings", None)
        self.length = min(model.context, limit or model.context) - len(self.start)
        self.stride = min(model.stride or (self.length + 1) // 2, self.length)

    @torch.inference_mode()
    def activations(self, text: Text, layers: Sequence[int]) -> Array:
        """Activations (layer, word, feature), averaged over each word's tokens."""
        encoded = self.tokenizer(
            str(text),
            add_special_tokens=False,
            return_offsets_mapping=True,
            split_special_tokens=True,
            verbose=False,
        )
        ids, device = encoded["input_ids"], self.network.device
        words, tokens = _overlaps(text.spans, np.array(encoded["offset_mapping"]))
        sums = None
        for start, new, end in windows(len(ids), self.length, self.stride):
            window = torch.tensor([self.start + ids[start:end]], device=device)
            hidden = self.network(window, output_hidden_states=True, use_cache=False).hidden_states
            states = torch.stack([hidden[layer][0, new - end :] for layer in layers]).float().cpu()
            if sums is None:
                sums = torch.zeros(len(layers), len(text.words), states.shape[2])
            here = (tokens >= new) & (tokens < end)
            sums.index_add_(1, words[here], states[:, tokens[here] - new])
        if sums is None or not sums.isfinite().all():
            raise UnitError("the model gave no finite activations. Try `precision: float32`.")
        return sums.div_(torch.bincount(words, minlength=len(text.words)).clamp(min=1)[:, None]).numpy()


def untrained_network(weights: Model, seed: int) -> Any:
    config = AutoConfig.from_pretrained(hub.files(weights), trust_remote_code=False)
    device = best_device()
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        # Drawn in 16 bits, the same seed would give other weights.
        network = AutoModel.from_config(config, dtype=torch.float32)
    # As in a loaded model, buffers such as the rotary frequencies stay in float32.
    for weight in network.parameters():
        weight.data = weight.data.to(dtype_for(weights, device))
    return for_inference(network, device)


def _overlaps(words: Array, tokens: Array) -> tuple[torch.Tensor, torch.Tensor]:
    """Each pair of a word and a token that share a character."""
    firsts = np.searchsorted(tokens[:, 1], words[:, 0], side="right")
    ends = np.searchsorted(tokens[:, 0], words[:, 1], side="left")
    pairs = [
        (word, token) for word, span in enumerate(zip(firsts, ends, strict=True)) for token in range(*span)
    ]
    word_index, token_index = torch.tensor(pairs).T
    return word_index, token_index

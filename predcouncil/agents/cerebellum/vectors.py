"""The modular circuit's teaching signal: word vectors, reduced by PCA to a few output cells."""

from collections.abc import Mapping, Sequence

import numpy as np

from predcouncil.errors import InputError
from predcouncil.schemas.array import Array
from predcouncil.schemas.council import Model


def model_embeddings(model: Model, vocabulary: Sequence[str]) -> dict[str, Array]:
    """Each word's vector from a model's input embeddings: the mean over the word's tokens."""
    from transformers import AutoModel

    from predcouncil.engines import hub
    from predcouncil.engines.templates import load_tokenizer

    folder = hub.files(model)
    network = AutoModel.from_pretrained(folder, trust_remote_code=False, use_safetensors=True)
    table = network.get_input_embeddings().weight.detach().float().numpy()
    tokens = load_tokenizer(folder)([f" {word}" for word in vocabulary], add_special_tokens=False)[
        "input_ids"
    ]
    return {word: table[ids].mean(0) for word, ids in zip(vocabulary, tokens, strict=True) if word and ids}


def word_codes(vectors: Mapping[str, Array], vocabulary: Sequence[str], size: int, source: str) -> Array:
    """Reduce vectors to unit-length codes (word, size). A word with no vector gets a random code."""
    known = np.array([word in vectors for word in vocabulary])
    if known.mean() < 0.5:
        raise InputError(
            f"{source} has vectors for {known.sum()} of the {len(vocabulary) - 1} words, and half are needed."
            " Each line should hold a word and its numbers, with spaces between them."
        )
    table = np.stack([vectors[word] for word in vocabulary if word in vectors])
    if min(table.shape) < size or not np.isfinite(table).all():
        raise InputError(f"{source} must give at least {size} words {size} or more finite numbers each.")
    components, _, _ = np.linalg.svd(table - table.mean(0), full_matrices=False)
    codes = np.random.default_rng(0).standard_normal((len(vocabulary), size))
    # Whitened, or else the first component, which follows frequency, would crowd the common words together.
    codes[known] = components[:, :size]
    return np.asarray(codes / np.linalg.norm(codes, axis=1, keepdims=True).clip(1e-12), np.float32)

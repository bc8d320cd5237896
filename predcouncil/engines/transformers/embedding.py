"""Word vectors in context, for retrieval."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from transformers import AutoModel

from predcouncil.engines import hub
from predcouncil.engines.templates import load_tokenizer
from predcouncil.engines.transformers.runtime import in_batches, load_small
from predcouncil.schemas.council import Model


class Embedder:
    def __init__(self, model: Model) -> None:
        self.network = load_small(AutoModel, model)
        self.tokenizer = load_tokenizer(hub.files(model))

    def __call__(self, texts: Sequence[str], skip: Collection[str]) -> list[torch.Tensor]:
        """For each text, a unit vector for each word that is not in `skip`: words × dimensions."""
        encoded = self.tokenizer(list(texts), truncation=True)
        states = in_batches(self.tokenizer, encoded, self.network.device, self._states)
        return [_words(*each, skip) for each in zip(texts, encoded.encodings, states, strict=True)]

    def _states(self, inputs: Any) -> torch.Tensor:
        states: torch.Tensor = self.network(**inputs).last_hidden_state
        return states


def _words(text: str, encoding: Any, states: torch.Tensor, skip: Collection[str]) -> torch.Tensor:
    spans: dict[int, tuple[int, int]] = {}
    for word, (start, end) in zip(encoding.word_ids, encoding.offsets, strict=True):
        if word is not None:
            spans[word] = spans.get(word, (start, end))[0], end
    spelled = {word: text[start:end].strip().lower() for word, (start, end) in spans.items()}
    kept = torch.tensor(
        [word for word, letters in spelled.items() if letters.isalnum() and letters not in skip]
    )
    owners = torch.tensor([-1 if word is None else word for word in encoding.word_ids])
    return torch.nn.functional.normalize((kept[:, None] == owners).float() @ states[: len(owners)])

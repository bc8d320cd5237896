"""Sentence embeddings, for retrieval."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModel

from predcouncil.engines import hub
from predcouncil.engines.templates import load_tokenizer
from predcouncil.engines.transformers.runtime import in_batches, load_small
from predcouncil.schemas.council import Model


class TextEmbedder:
    def __init__(self, model: Model) -> None:
        self.network = load_small(AutoModel, model)
        self.tokenizer = load_tokenizer(hub.files(model))

    def __call__(self, texts: Sequence[str]) -> torch.Tensor:
        """A unit vector for each text: the mean of its tokens' states."""
        encoded = self.tokenizer(list(texts), truncation=True)
        sums = in_batches(self.tokenizer, encoded, self.network.device, self._summed_states)
        return torch.nn.functional.normalize(torch.stack(sums))

    def _summed_states(self, inputs: Any) -> torch.Tensor:
        states: torch.Tensor = self.network(**inputs).last_hidden_state.float()
        return states.mul(inputs["attention_mask"].unsqueeze(-1)).sum(1)

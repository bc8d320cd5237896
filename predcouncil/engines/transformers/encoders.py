"""Entailment and sequence-to-sequence models. Each reads a text both ways, so no prefix can be shared."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoModelForSequenceClassification

from predcouncil.engines import hub
from predcouncil.engines.base import Kind, Reply, Request
from predcouncil.engines.limits import require_fit
from predcouncil.engines.templates import control_pattern, defuse, load_tokenizer
from predcouncil.engines.transformers.runtime import in_batches, load_small
from predcouncil.errors import InputError
from predcouncil.schemas.council import Model


class _ShortReader:
    kind: Kind

    def __init__(self, network: Any, model: Model) -> None:
        self.network = network
        self.tokenizer = load_tokenizer(hub.files(model))
        self._control = control_pattern(self.tokenizer)
        limits = (
            model.context,
            self.tokenizer.model_max_length,
            getattr(network.config, "max_position_embeddings", None),
        )
        self.context: int = min(limit for limit in limits if limit)

    def count_tokens(self, text: str) -> int:
        return len(self._encode([text])["input_ids"][0])

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        raise InputError(f"A {self.kind} model can only rate: set `protocol: rate` for it.")

    def _encode(self, *sides: Sequence[str]) -> Any:
        return self.tokenizer(
            *([defuse(text, self._control) for text in side] for side in sides), verbose=False
        )

    def _probabilities(self, encoded: Any, columns: list[int]) -> list[list[float]]:
        require_fit(max(map(len, encoded["input_ids"])), 0, self.context)
        logits = torch.stack(in_batches(self.tokenizer, encoded, self.network.device, self._logits))
        return logits[:, columns].double().softmax(-1).tolist()

    def _logits(self, inputs: Any) -> torch.Tensor:
        logits: torch.Tensor = self.network(**inputs).logits
        return logits


class EntailmentEngine(_ShortReader):
    kind: Kind = "entailment"

    def __init__(self, model: Model) -> None:
        super().__init__(load_small(AutoModelForSequenceClassification, model), model)
        self._classes = {name.lower(): index for index, name in self.network.config.id2label.items()}

    def rate(self, prefix: str, questions: Sequence[str], labels: Sequence[str]) -> list[list[float]]:
        if not set(labels) <= self._classes.keys():
            raise InputError(
                f"This classifier's classes are {', '.join(self._classes)}, not {', '.join(labels)}."
            )
        if not questions:
            return []
        premises, _, hypotheses = zip(*((prefix + text).rpartition("\t") for text in questions), strict=True)
        return self._probabilities(
            self._encode(premises, hypotheses), [self._classes[name] for name in labels]
        )


class Seq2SeqEngine(_ShortReader):
    kind: Kind = "seq2seq"

    def __init__(self, model: Model) -> None:
        super().__init__(load_small(AutoModelForSeq2SeqLM, model), model)

    def rate(self, prefix: str, questions: Sequence[str], labels: Sequence[str]) -> list[list[float]]:
        if not questions:
            return []
        first_tokens = [self.tokenizer.encode(label, add_special_tokens=False)[0] for label in labels]
        return self._probabilities(self._encode([prefix + text for text in questions]), first_tokens)

    def _logits(self, inputs: Any) -> torch.Tensor:
        start = torch.full_like(inputs["input_ids"][:, :1], self.network.config.decoder_start_token_id)
        logits: torch.Tensor = self.network(**inputs, decoder_input_ids=start, use_cache=False).logits
        return logits[:, 0]

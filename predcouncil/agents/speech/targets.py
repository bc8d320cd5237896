"""The worker that computes the probes' targets from text: embeddings and parts of speech."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from predcouncil.agents.one_hot import one_hot
from predcouncil.schemas.array import Array
from predcouncil.schemas.council import Model

# A sentence's words, and the index of the target word.
Token = tuple[tuple[str, ...], int]


class TargetEncoder:
    """Takes a probe's name and its tokens, and gives its `values` (row, target)."""

    def __init__(self, parser: str, weights: Model) -> None:
        from predcouncil.engines.transformers.embedding import TextEmbedder

        self.parser, self.embedder = parser, TextEmbedder(weights)

    def __call__(self, _: None, probes: Sequence[tuple[str, Sequence[Token]]]) -> list[dict[str, Array]]:
        return [{"values": self._targets(*probe)} for probe in probes]

    def _targets(self, probe: str, tokens: Sequence[Token]) -> Array:
        if probe == "parts_of_speech":
            return self._parts_of_speech(tokens)
        return self._embedded([words[at] if probe == "words" else " ".join(words) for words, at in tokens])

    def _embedded(self, texts: Sequence[str]) -> Array:
        """The mean over each text's tokens, at unit length, as sentence-transformers takes it."""
        import torch

        from predcouncil.engines.transformers.runtime import in_batches

        network, tokenizer = self.embedder.network, self.embedder.tokenizer

        def summed(inputs: Any) -> torch.Tensor:
            states: torch.Tensor = network(**inputs).last_hidden_state
            return states.mul(inputs["attention_mask"][..., None]).sum(1)

        distinct, which = np.unique(texts, return_inverse=True)
        sums = in_batches(tokenizer, tokenizer(distinct.tolist(), truncation=True), network.device, summed)
        return np.asarray(torch.nn.functional.normalize(torch.stack(sums)).numpy()[which])

    def _parts_of_speech(self, tokens: Sequence[Token]) -> Array:
        from spacy.tokens import Doc

        from predcouncil.agents.encoder.syntax import load_parser

        parser, sentences = load_parser(self.parser), list(dict.fromkeys(words for words, _ in tokens))
        documents = parser.pipe(Doc(parser.vocab, list(words)) for words in sentences)
        parsed = dict(zip(sentences, documents, strict=True))
        return one_hot([parsed[words][at].pos_ for words, at in tokens])

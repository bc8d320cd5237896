"""Chat models in mlx-lm."""

from collections.abc import Sequence
from copy import copy, deepcopy
from typing import Any

import mlx.core as mx
import numpy as np
from mlx_lm.models.cache import KVCache, QuantizedKVCache, make_prompt_cache
from mlx_lm.utils import load_model
from scipy.special import softmax

from predcouncil.engines import hub
from predcouncil.engines.base import Reply, Request
from predcouncil.engines.decoding import Decoder, Logits
from predcouncil.engines.labels import LabelCheck
from predcouncil.engines.limits import answer_each, context_of
from predcouncil.engines.templates import ChatTemplate, load_tokenizer
from predcouncil.engines.trie import walk
from predcouncil.errors import InputError
from predcouncil.schemas.council import Model

# Tokens in one pass of a prefill, which bounds its memory.
_STEP = 2048
# Up to this many tokens, their unwanted logits cost less than a second pass for the last token alone.
_SHORT = 64


def set_precision(network: Any, model: Model) -> None:
    if model.precision != "auto":
        network.set_dtype(getattr(mx, model.precision))
    elif mx.default_device() == mx.cpu:
        network.set_dtype(mx.float32)
    mx.eval(network.parameters())


def _fork(cache: list[Any]) -> list[Any]:
    """Copy a cache. Append-only layers share their buffer, since each branch in turn writes past its end."""
    return [copy(layer) if type(layer) in (KVCache, QuantizedKVCache) else deepcopy(layer) for layer in cache]


class MlxChatEngine:
    def __init__(self, model: Model) -> None:
        folder = hub.files(model)
        try:
            self._network, config = load_model(folder, lazy=True, trust_remote_code=False)
            set_precision(self._network, model)
        except ValueError as error:
            raise InputError(f"mlx-lm cannot load {model.model!r}: {error}") from error
        self._template, self._kv_bits = ChatTemplate(load_tokenizer(folder)), model.kv_bits
        self.context = context_of(model, config)
        self._decoder = Decoder(self._template, self.context, config.get("eos_token_id"))
        self._check = LabelCheck()
        if model.kv_bits:
            try:
                self._feed([0], self._new_cache())
            except ValueError as error:
                raise InputError(f"Model {model.model!r} cannot use `kv_bits`: {error}") from error

    def count_tokens(self, text: str) -> int:
        return self._template.count_tokens(text)

    def rate(self, prefix: str, questions: Sequence[str], labels: Sequence[str]) -> list[list[float]]:
        if not questions:
            return []
        stem, branches = self._template.prompts(prefix, questions, self.context)
        ids, cache = self._template.label_ids(labels), self._new_cache()
        self._prefill(stem, cache)
        if not self._check.passed:
            self._check.observe_logits(prefix, labels, self._feed(branches[0], _fork(cache)), self._template)
        logits = walk(branches, cache, lambda tokens, cache: self._feed(tokens, cache)[ids], _fork)
        del cache
        mx.clear_cache()
        rows: list[list[float]] = softmax(np.array(logits, np.float64), axis=1).tolist()
        return rows

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        replies = answer_each(requests, self._reply)
        mx.clear_cache()
        return replies

    def _reply(self, request: Request) -> Reply:
        cache = self._new_cache()
        return self._decoder.reply(request, lambda tokens: self._feed(tokens, cache))

    def _new_cache(self) -> list[Any]:
        """Sliding-window and recurrent layers are small, and MLX cannot quantise them."""
        return [
            layer.to_quantized(bits=self._kv_bits) if self._kv_bits and type(layer) is KVCache else layer
            for layer in make_prompt_cache(self._network)
        ]

    def _prefill(self, tokens: list[int], cache: list[Any]) -> None:
        for start in range(0, len(tokens), _STEP):
            # MLX is lazy: logits that nothing asks for are never computed.
            self._network(mx.array([tokens[start : start + _STEP]]), cache=cache)
            mx.eval([layer.state for layer in cache])
            mx.clear_cache()

    def _feed(self, tokens: list[int], cache: list[Any]) -> Logits:
        if len(tokens) > _SHORT:
            self._prefill(tokens[:-1], cache)
            tokens = tokens[-1:]
        return np.array(self._network(mx.array([tokens]), cache=cache)[0, -1].astype(mx.float32))

"""Generation for runtimes that expose logits: free reasoning, then JSON constrained to a schema."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from llguidance.hf import from_tokenizer
from numpy.typing import NDArray

from predcouncil.engines.base import Reply, Request
from predcouncil.engines.templates import ChatTemplate
from predcouncil.errors import UnitError
from predcouncil.schemas.council import Sampling

Logits = NDArray[np.float32]
# Takes the tokens that the model has not yet seen, and gives the logits of the next.
Feed = Callable[[list[int]], Logits]

# Enough tokens to hold any mark that ends reasoning.
_MARK_TOKENS = 12


def json_grammar(schema: Mapping[str, Any]) -> str:
    """The grammar for a JSON Schema. White space is fixed, so that a model cannot loop on it."""
    return LLMatcher.grammar_from_json_schema(
        dict(schema), overrides={"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    )


def sample(logits: Logits, sampling: Sampling, random: np.random.Generator) -> int:
    """Top-p and min-p choose the candidates, and then temperature weighs them: the order of mlx-lm."""
    if sampling.temperature == 0:
        return int(logits.argmax())
    odds = np.exp(logits - logits.max())
    ids = np.flatnonzero(odds >= max(sampling.min_p, 1e-30))
    ids = ids[np.argsort(-odds[ids], kind="stable")]
    ids = ids[np.cumsum(odds[ids]) - odds[ids] < sampling.top_p * odds.sum()]
    weights = odds[ids].astype(np.float64) ** (1 / sampling.temperature)
    return int(random.choice(ids, p=weights / weights.sum()))


class Decoder:
    def __init__(self, template: ChatTemplate, context: int, end_ids: int | list[int] | None) -> None:
        self._template, self._context, self._stops = template, context, template.stop_ids(end_ids)

    def reply(self, request: Request, feed: Feed) -> Reply:
        unseen = self._template.opening(request, self._context)
        matcher = None if request.schema is None else self._matcher(request.schema)
        random, style = np.random.default_rng(request.sampling.seed), self._template.thinking

        def write(limit: int, matcher: LLMatcher | None, mark: str | None = None) -> tuple[str, bool]:
            """The text, and whether it came to its own end."""
            nonlocal unseen
            written: list[int] = []
            ended = False
            while not ended and len(written) < limit:
                logits = feed(unseen)
                token = sample(_allowed(logits, matcher) if matcher else logits, request.sampling, random)
                if token in self._stops:
                    unseen, ended = [], True
                    break
                written.append(token)
                unseen = [token]
                if matcher:
                    matcher.consume_token(token)
                    ended = matcher.is_stopped() and not matcher.is_error()
                elif mark:
                    ended = mark in self._template.decode(written[-_MARK_TOKENS:])
            return self._template.decode(written), ended

        reasoning = ""
        if request.reasons:
            reasoning, closing = style.close(write(request.reasoning_tokens, None, style.ends)[0])
            unseen += self._template.encode(closing)
        text, finished = write(request.max_tokens, matcher)
        return Reply(text.strip(), reasoning, finished)

    def _matcher(self, schema: Mapping[str, Any]) -> LLMatcher:
        return LLMatcher(self._vocabulary, json_grammar(schema), log_level=0)

    @cached_property
    def _vocabulary(self) -> LLTokenizer:
        return from_tokenizer(self._template.tokenizer, eos_token=self._stops)


def _allowed(logits: Logits, matcher: LLMatcher) -> Logits:
    # An output layer is often wider than its vocabulary, and the extra tokens stay forbidden.
    bits = np.unpackbits(
        np.frombuffer(matcher.compute_bitmask(), np.uint8), count=len(logits), bitorder="little"
    )
    if matcher.is_error():
        raise UnitError(f"the answer's schema cannot be enforced: {matcher.get_error()[:300]}")
    return np.where(bits, logits, -np.inf)

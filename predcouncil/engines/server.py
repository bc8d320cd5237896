"""A server with OpenAI's interface, such as llama.cpp or Ollama. Each answer is checked for known faults."""

import base64
import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from typing import Any

from openai.types.chat import ChatCompletion
from scipy.special import softmax

from predcouncil.engines.base import AFTER_REASONING, Reply, Request
from predcouncil.engines.images import open_image
from predcouncil.engines.labels import LabelCheck
from predcouncil.engines.limits import answer_each, require_fit
from predcouncil.engines.server_client import ServerClient
from predcouncil.engines.server_probe import ONE_TOKEN, PROBABILITIES, THINKING_ON, Abilities, ServerProbe
from predcouncil.engines.server_replies import first_tokens, label_logprobs, text_and_reasoning
from predcouncil.engines.templates import escape_control_tokens
from predcouncil.errors import StallError, UnitError
from predcouncil.schemas.council import Model

# The server's tokenizer is unknown, so whatever looks like a control token is treated as one.
_CONTROL = re.compile(r"<(?=[^<>\s]{1,40}>)[^<>]|\[/?[A-Z_]{4,}\]")
# For a server that cannot count: pieces that are seldom longer than a token.
_PIECE = re.compile(r"[A-Za-z]{1,5}|\S|\n| (?=\d)")
_PADDING = 32
_WHITE_SPACE_LOOPS = ["\n" * 8, " " * 64, "\t" * 16, " \n" * 8]
# How long loading waits for the probe, so that `doctor` does not hang on a busy server.
_PROBE_SECONDS = 60


def load(model: Model, *, vision: bool) -> "ServerEngine":
    return ServerEngine(model)


class ServerEngine:
    def __init__(self, model: Model) -> None:
        self._client = ServerClient(model)
        self._probe = ServerProbe(self._client, model)
        self._counts = self._client.tokenize("word") is not None
        self._label_check = LabelCheck()
        self._probed: Abilities | None = None
        # A server that is busy with another member is probed in the first batch, which a stall does not fail.
        with suppress(StallError):
            self._probed = self._probe.abilities(_PROBE_SECONDS)

    @property
    def context(self) -> int:
        return self._abilities.context

    @property
    def _abilities(self) -> Abilities:
        self._probed = self._probed or self._probe.abilities()
        return self._probed

    def count_tokens(self, text: str) -> int:
        """Exact where the server has /tokenize, and otherwise an estimate on the high side."""
        text = escape_control_tokens(text, _CONTROL)
        return (self._counts and self._client.tokenize(text)) or len(_PIECE.findall(text))

    def rate(self, prefix: str, questions: Sequence[str], labels: Sequence[str]) -> list[list[float]]:
        if not questions:
            return []
        # If the longest question arrives whole, they all do.
        longest = max(questions, key=self.count_tokens)
        sent = self._tokens_sent(prefix + longest, 1)
        rows = {}
        # In turn and in order, so that the server finds each prompt's opening in its cache.
        for question in sorted(set(questions)):
            completion = self._ask(prefix + question, **ONE_TOKEN, **PROBABILITIES)
            if question == longest:
                self._require_whole(completion, sent)
            rows[question] = self._label_probabilities(prefix, completion, labels)
        return [rows[question] for question in questions]

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        return answer_each(requests, self._reply)

    def _label_probabilities(
        self, prefix: str, completion: ChatCompletion, labels: Sequence[str]
    ) -> list[float]:
        listed = first_tokens(completion)
        row = label_logprobs(listed, labels)
        if not self._label_check.passed:
            self._label_check.observe(prefix, labels, row, listed[0].token, listed[0].logprob)
        if max(row) == -math.inf:
            raise UnitError(f"the model opens with none of {', '.join(labels)}: use `protocol: deliberate`")
        # A label that is not listed is given the least that is.
        probabilities: list[float] = softmax([max(each, listed[-1].logprob) for each in row]).tolist()
        return probabilities

    def _reply(self, request: Request) -> Reply:
        if request.schema is None:
            return self._write(request, request.prompt, request.max_tokens)
        prompt, reasoning = request.prompt, ""
        if request.reasons:
            room = request.reasoning_tokens + request.max_tokens
            notes = self._write(
                request, prompt, room, max_tokens=request.reasoning_tokens, think=True, stop=["```json"]
            )
            reasoning = f"{notes.reasoning}\n\n{notes.text}".strip()
            prompt += AFTER_REASONING.format(reasoning=reasoning)
        answer_format = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "schema": request.schema, "strict": True},
        }
        reply = self._write(
            request, prompt, request.max_tokens, response_format=answer_format, stop=_WHITE_SPACE_LOOPS
        )
        if found := _last_object(reply.text):
            return Reply(found, f"{reasoning}\n\n{reply.reasoning}".strip())
        # Some servers return the whole of a constrained answer in the reasoning field.
        if reply.finished and not reply.text and (found := _last_object(reply.reasoning)):
            return Reply(found, f"{reasoning}\n\n{reply.reasoning.replace(found, '')}".strip())
        return Reply(reply.text, reasoning, reply.finished)

    def _write(self, request: Request, prompt: str, room: int, **options: Any) -> Reply:
        sent = self._tokens_sent(prompt, room, request.image)
        # A model whose thinking cannot be turned off thinks again before it answers.
        again = request.reasoning_tokens if request.reasons else 0
        options.setdefault("max_tokens", min(room + again, self.context - sent))
        completion = self._ask(prompt, request.image, **request.sampling.model_dump(), **options)
        self._require_whole(completion, sent)
        return Reply(*text_and_reasoning(completion), completion.choices[0].finish_reason != "length")

    def _tokens_sent(self, prompt: str, room: int, image: bytes | None = None) -> int:
        """The fewest tokens that a server which reads all of the prompt can count in it."""
        if self._counts:
            sent = self.count_tokens(prompt)
            require_fit(sent, room, self.context)
            return sent
        size = len(escape_control_tokens(prompt, _CONTROL).encode())
        # A passage that is too short to be cut is spared the two requests below.
        if room == 1 and image is None and size < self._abilities.safe_bytes:
            return 0
        # Detect truncation: the server's token count must rise by what was added to the prompt.
        counted, padded = (
            _tokens_counted(self._ask(text, image, max_tokens=1))
            for text in (prompt, prompt + " and" * _PADDING)
        )
        if padded - counted < _PADDING - 2:
            raise self._cut(counted)
        require_fit(counted, room, self.context)
        return counted

    def _require_whole(self, completion: ChatCompletion, sent: int) -> None:
        if (counted := _tokens_counted(completion)) < sent:
            raise self._cut(counted)

    def _cut(self, counted: int) -> UnitError:
        advice = self._probe.longer_context
        return UnitError(f"{self._client.url} cut the prompt to {counted:,} tokens: {advice}")

    def _ask(
        self,
        prompt: str,
        image: bytes | None = None,
        *,
        think: bool = False,
        min_p: float = 0,
        **options: Any,
    ) -> ChatCompletion:
        content: Any = escape_control_tokens(prompt, _CONTROL)
        if image is not None:
            content = [
                {"type": "image_url", "image_url": {"url": _data_url(image)}},
                {"type": "text", "text": content},
            ]
        extras = {"min_p": min_p, **(THINKING_ON if think else self._abilities.thinking_off)}
        return self._client.chat(content, len(prompt), extra_body=extras, **options)


def _tokens_counted(completion: ChatCompletion) -> int:
    if not completion.usage or not completion.usage.prompt_tokens:
        raise UnitError("the server reports no token usage, so a cut prompt would go unnoticed")
    return completion.usage.prompt_tokens


def _last_object(text: str) -> str | None:
    """The last JSON object that stands in the text by itself, and is no part of one that was cut short."""
    found, start = None, text.find("{")
    while start >= 0:
        try:
            end = json.JSONDecoder().raw_decode(text, start)[1]
            found = text[start:end]
        except json.JSONDecodeError as error:
            end = max(error.pos, start + 1)
        start = text.find("{", end)
    return found


def _data_url(image: bytes) -> str:
    png = BytesIO()
    open_image(image).save(png, "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"

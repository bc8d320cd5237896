"""A server with OpenAI's interface, such as llama.cpp or Ollama. Each answer is checked for known faults."""

import asyncio
import base64
import json
import math
import os
import re
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from predcouncil.engines.base import AFTER_REASONING, Reply, Request
from predcouncil.engines.images import open_image
from predcouncil.engines.limits import answer_each, require_fit
from predcouncil.engines.server_address import address_of, loopback_url, require_local
from predcouncil.engines.server_replies import ask
from predcouncil.engines.templates import REASONING_FORMATS, escape_control_tokens
from predcouncil.errors import InputError, StallError, UnitError
from predcouncil.schemas.council import Model

# The server's tokenizer is unknown, so whatever looks like a control token is treated as one.
_CONTROL = re.compile(r"<(?=[^<>\s]{1,40}>)[^<>]|\[/?[A-Z_]{4,}\]")
# For a server that cannot count: pieces that are seldom longer than a token.
_PIECE = re.compile(r"[A-Za-z]{1,5}|\S|\n| (?=\d)")
_PADDING = 32
_WHITE_SPACE_LOOPS = ["\n" * 8, " " * 64, "\t" * 16, " \n" * 8]
# For what a server answers without its model.
_LOOKUP_SECONDS = 30


def load(model: Model, *, vision: bool) -> "ServerEngine":
    return ServerEngine(model)


class ServerEngine:
    def __init__(self, model: Model) -> None:
        require_local(model)
        self._name, self._url = model.model, address_of(model)
        # Left unset, the client would send OPENAI_API_KEY to whichever server this is.
        key = os.environ.get("PREDCOUNCIL_API_KEY") or "none"
        # A proxy or a redirect would carry papers to a host that the council does not name.
        direct: dict[str, Any] = {"trust_env": not loopback_url(model), "follow_redirects": False}
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=key,
            timeout=_LOOKUP_SECONDS,
            http_client=openai.DefaultHttpxClient(**direct),
        )
        # A socket's own time limit is reset by any byte, and cannot be changed once an answer has begun.
        self._chat = openai.AsyncOpenAI(
            base_url=self._url,
            api_key=key,
            timeout=openai.Timeout(None, connect=10),
            http_client=openai.DefaultAsyncHttpxClient(**direct),
        )
        self._runner, self._is_responsive = asyncio.Runner(), False
        limits = [limit for limit in (model.context, self._served_context()) if limit]
        if not limits:
            raise InputError(
                f"{self._url} does not state the context of {self._name!r}: set `context` in the council."
            )
        self.context = min(limits)
        self._counts = self._tokenize("word") is not None

    def count_tokens(self, text: str) -> int:
        """Exact where the server has /tokenize, and otherwise an estimate on the high side."""
        text = escape_control_tokens(text, _CONTROL)
        return (self._counts and self._tokenize(text)) or len(_PIECE.findall(text))

    def rate(self, prefix: str, questions: Sequence[str], labels: Sequence[str]) -> list[list[float]]:
        if not questions:
            return []
        # If the longest question arrives whole, they all do.
        longest = max(questions, key=self.count_tokens)
        sent = self._tokens_sent(prefix + longest, 1)
        rows = {}
        # In turn and in order, so that the server finds each prompt's opening in its cache.
        for question in sorted(set(questions)):
            completion = self._ask(
                prefix + question, max_tokens=1, temperature=0, logprobs=True, top_logprobs=20
            )
            if question == longest:
                self._require_whole(completion, sent)
            rows[question] = _label_probabilities(completion, labels)
        return [rows[question] for question in questions]

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        return answer_each(requests, self._reply)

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
        choice = completion.choices[0]
        text, fields = choice.message.content or "", choice.message.model_extra or {}
        reasoning = fields.get("reasoning_content") or fields.get("reasoning") or ""
        for style in REASONING_FORMATS:
            if style.ends in text or text.lstrip().startswith(style.sign):
                thought, _, text = text.partition(style.ends)
                reasoning += thought.strip().removeprefix(style.opens.strip())
        return Reply(text.strip(), reasoning.strip(), choice.finish_reason != "length")

    def _tokens_sent(self, prompt: str, room: int, image: bytes | None = None) -> int:
        """The fewest tokens that a server which reads all of the prompt can count in it."""
        if self._counts:
            sent = self.count_tokens(prompt)
            require_fit(sent, room, self.context)
            return sent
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
        return UnitError(f"{self._url} cut the prompt to {counted:,} tokens: start it with a longer context")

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
        try:
            # A long prompt gets a long timeout, so first check with a short one that the server responds.
            if not self._is_responsive:
                self._send("Hello.", 0, max_tokens=1)
            extras = {"min_p": min_p, "chat_template_kwargs": {"enable_thinking": think}}
            completion = self._send(content, len(prompt), extra_body=extras, **options)
        except openai.APIError as error:
            raise UnitError(f"{self._url} did not answer: {_cause(error)}") from error
        if not isinstance(completion, ChatCompletion) or not completion.choices:
            raise UnitError(f"{self._url} sent no chat completion: {str(completion)[:200]}")
        return completion

    def _send(self, content: Any, characters: int, **options: Any) -> object:
        self._is_responsive = False
        messages = [{"role": "user", "content": content}]
        reply = self._runner.run(ask(self._chat, characters, model=self._name, messages=messages, **options))
        self._is_responsive = True
        return reply

    def _served_context(self) -> int | None:
        try:
            listing = self._client.with_options(max_retries=0).get("/models", cast_to=object)
        except openai.APIError as error:
            raise InputError(
                f"No model server answers at {self._url} ({_cause(error)}). Start it, or correct `url`."
            ) from error
        served = listing.get("data") if isinstance(listing, dict) else None
        if not served:
            raise InputError(
                f"{self._url} lists no models. Load one, or correct `url`, which often ends in /v1."
            )
        # llama.cpp serves its one model under any name, and Ollama adds a tag.
        named = [entry for entry in served if entry["id"] in (self._name, f"{self._name}:latest")]
        if not named and len(served) > 1:
            names = ", ".join(entry["id"] for entry in served)
            raise InputError(f"{self._url} has no model {self._name!r}. It has {names}.")
        entry = (named or served)[0]
        limit: int | None = entry.get("max_model_len") or (entry.get("meta") or {}).get("n_ctx")
        return limit

    def _tokenize(self, text: str) -> int | None:
        """llama.cpp reads `content`, and vLLM `prompt`. Ollama and LM Studio have no such endpoint."""
        body = {"model": self._name, "content": text, "prompt": text, "add_special_tokens": False}
        try:
            answer = self._client.post(f"{self._url.removesuffix('/v1')}/tokenize", cast_to=object, body=body)
        except openai.APITimeoutError as error:
            raise StallError(f"the server at {self._url} has stopped counting tokens") from error
        except openai.APIError:
            return None
        return len(answer["tokens"]) if isinstance(answer, dict) and "tokens" in answer else None


def _cause(error: openai.APIError) -> str:
    if isinstance(error, openai.APIStatusError) and error.response.is_redirect:
        return "it redirects elsewhere, and redirects are not followed"
    return error.message[:300]


def _tokens_counted(completion: ChatCompletion) -> int:
    if not completion.usage or not completion.usage.prompt_tokens:
        raise UnitError("the server reports no token usage, so a cut prompt would go unnoticed")
    return completion.usage.prompt_tokens


def _label_probabilities(completion: ChatCompletion, labels: Sequence[str]) -> list[float]:
    """Servers list only the likeliest tokens. A label outside them is given the least that is listed."""
    logprobs = completion.choices[0].logprobs
    if not logprobs or not logprobs.content:
        raise UnitError("the server gives no token probabilities: use `protocol: deliberate`")
    listed, masses = logprobs.content[0].top_logprobs, dict.fromkeys(labels, 0.0)
    for entry in listed:
        opened = [label for label in labels if entry.token.strip() and label.startswith(entry.token.strip())]
        if len(opened) == 1:
            masses[opened[0]] = max(masses[opened[0]], math.exp(entry.logprob))
    if not any(masses.values()):
        raise UnitError(f"the model opens with none of {', '.join(labels)}: use `protocol: deliberate`")
    least = math.exp(min(entry.logprob for entry in listed))
    row = [masses[label] or least for label in labels]
    return [mass / sum(row) for mass in row]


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

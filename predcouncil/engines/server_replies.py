"""Send a request to a chat server, wait for as long as it makes progress, and read the reply."""

import asyncio
import math
from collections.abc import AsyncIterable, Callable, Sequence
from typing import Any

import openai
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.chat.chat_completion_token_logprob import TopLogprob

from predcouncil.engines.templates import REASONING_FORMATS
from predcouncil.errors import MemberError, StallError, UnitError

# Ollama loads a model on its first request, and allows this long for that.
_BASE_TIMEOUT_SECONDS = 300
# Most servers say nothing while they read a prompt. A large model on a CPU reads ten tokens a second.
_SLOWEST_CHARACTERS_A_SECOND = 40
# llama.cpp reports after each batch of 2,048 tokens.
_CHARACTERS_BETWEEN_REPORTS = 8192
_TEXTS = ("content", "reasoning_content", "reasoning")


async def ask(
    client: openai.AsyncOpenAI, characters: int, seconds: float | None = None, **request: Any
) -> object:
    """The server's reply to a prompt of that many characters, as if it had come in one piece."""
    allowed = min(_seconds_for(characters), seconds or math.inf)

    def extend(unread: int) -> None:
        nonlocal allowed
        allowed = _seconds_for(min(unread, characters))
        limit.reschedule(asyncio.get_running_loop().time() + allowed)

    if request["max_tokens"] > 1:
        request |= {
            "stream": True,
            "stream_options": {"include_usage": True},
            # llama.cpp then reports on its reading too.
            "extra_body": request.get("extra_body", {}) | {"return_progress": True},
        }
    try:
        async with asyncio.timeout(allowed) as limit:
            reply = await client.chat.completions.create(**request)
            if not isinstance(reply, openai.AsyncStream):
                return reply
            async with reply:
                return await _joined(reply, extend)
    except TimeoutError:
        address = str(client.base_url).rstrip("/")
        raise StallError(f"the server at {address} made no progress for {allowed:.0f} s") from None


def text_and_reasoning(completion: ChatCompletion) -> tuple[str, str]:
    message = completion.choices[0].message
    text, fields = message.content or "", message.model_extra or {}
    reasoning = fields.get("reasoning_content") or fields.get("reasoning") or ""
    for style in REASONING_FORMATS:
        if style.ends in text or text.lstrip().startswith(style.sign):
            thought, _, text = text.partition(style.ends)
            reasoning += thought.strip().removeprefix(style.opens.strip())
    return text.strip(), reasoning.strip()


def first_tokens(completion: ChatCompletion) -> list[TopLogprob]:
    """The tokens that are likeliest to open the answer, in order. Servers list no others."""
    logprobs = completion.choices[0].logprobs
    if not (logprobs and logprobs.content and logprobs.content[0].top_logprobs):
        raise MemberError(
            "The server gives no token probabilities, which `rate` needs. "
            "Update it, serve the model with llama.cpp, or set `protocol: deliberate`."
        )
    return sorted(logprobs.content[0].top_logprobs, key=lambda entry: -entry.logprob)


def label_logprobs(listed: Sequence[TopLogprob], labels: Sequence[str]) -> list[float]:
    """Each label's likeliest opening token. A label that is not listed has minus infinity."""
    found = dict.fromkeys(labels, -math.inf)
    for entry in listed:
        opened = [label for label in labels if entry.token.strip() and label.startswith(entry.token.strip())]
        if len(opened) == 1:
            found[opened[0]] = max(found[opened[0]], entry.logprob)
    return [found[label] for label in labels]


def _seconds_for(characters: int) -> float:
    return _BASE_TIMEOUT_SECONDS + characters / _SLOWEST_CHARACTERS_A_SECOND


async def _joined(
    chunks: AsyncIterable[ChatCompletionChunk], extend: Callable[[int], None]
) -> ChatCompletion:
    texts, finish, usage = dict.fromkeys(_TEXTS, ""), None, None
    async for chunk in chunks:
        usage = chunk.usage or usage
        if getattr(chunk, "prompt_progress", None):
            extend(_CHARACTERS_BETWEEN_REPORTS)
        for choice in chunk.choices or ():
            finish = choice.finish_reason or finish
            # An empty piece only keeps the connection open.
            for name in _TEXTS:
                if piece := getattr(choice.delta, name, None):
                    texts[name] += piece
                    extend(0)
    if not finish:
        raise UnitError("the server broke off its answer")
    return ChatCompletion.construct(choices=[{"message": texts, "finish_reason": finish}], usage=usage)

"""Send one request to a chat server, with a timeout that restarts whenever the server makes progress."""

import asyncio
from collections.abc import AsyncIterable, Callable
from typing import Any

import openai
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from predcouncil.errors import StallError, UnitError

# Ollama loads a model on its first request, and allows this long for that.
_BASE_TIMEOUT_SECONDS = 300
# Most servers say nothing while they read a prompt. A large model on a CPU reads ten tokens a second.
_SLOWEST_CHARACTERS_A_SECOND = 40
# llama.cpp reports after each batch of 2,048 tokens.
_CHARACTERS_BETWEEN_REPORTS = 8192
_TEXTS = ("content", "reasoning_content", "reasoning")


async def ask(client: openai.AsyncOpenAI, characters: int, **request: Any) -> object:
    """The server's reply to a prompt of that many characters, as if it had come in one piece."""
    allowed = _seconds_for(characters)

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

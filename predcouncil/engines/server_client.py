"""The connection to a model server, which reaches no host but the one that the council names."""

import asyncio
import os
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from predcouncil.engines.server_address import address_of, loopback_url, require_local
from predcouncil.engines.server_replies import ask
from predcouncil.errors import InputError, StallError, UnitError
from predcouncil.schemas.council import Model

# For what a server answers without its model.
_LOOKUP_SECONDS = 30


class ServerClient:
    def __init__(self, model: Model) -> None:
        require_local(model)
        self.name, self.url = model.model, address_of(model)
        # Left unset, the client would send OPENAI_API_KEY to whichever server this is.
        key = os.environ.get("PREDCOUNCIL_API_KEY") or "none"
        # A proxy or a redirect would carry papers to a host that the council does not name.
        direct: dict[str, Any] = {"trust_env": not loopback_url(model), "follow_redirects": False}
        self._client = openai.OpenAI(
            base_url=self.url,
            api_key=key,
            timeout=_LOOKUP_SECONDS,
            http_client=openai.DefaultHttpxClient(**direct),
        )
        # A socket's own time limit is reset by any byte, and cannot be changed once an answer has begun.
        self._chat = openai.AsyncOpenAI(
            base_url=self.url,
            api_key=key,
            timeout=openai.Timeout(None, connect=10),
            http_client=openai.DefaultAsyncHttpxClient(**direct),
        )
        self._root = self.url.removesuffix("/v1")
        self._runner, self._is_responsive = asyncio.Runner(), False

    def chat(self, content: Any, characters: int, **options: Any) -> ChatCompletion:
        """The reply to one user turn of that many characters."""
        try:
            # A long prompt gets a long timeout, so first check with a short one that the server responds.
            if characters and not self._is_responsive:
                self._send("Hello.", 0, max_tokens=1)
            completion = self._send(content, characters, **options)
        except openai.APIError as error:
            raise UnitError(f"{self.url} did not answer: {_cause(error)}") from error
        if not isinstance(completion, ChatCompletion) or not completion.choices:
            raise UnitError(f"{self.url} sent no chat completion: {str(completion)[:200]}")
        return completion

    def models(self) -> list[dict[str, Any]]:
        try:
            listing = self._client.with_options(max_retries=0).get("/models", cast_to=object)
        except openai.APIError as error:
            raise InputError(
                f"No model server answers at {self.url} ({_cause(error)}). "
                "Start it, or correct its address, which is `url` in a council's file."
            ) from error
        served: list[dict[str, Any]] | None = listing.get("data") if isinstance(listing, dict) else None
        if not served:
            raise InputError(
                f"{self.url} lists no models. Load one, or correct `url`, which often ends in /v1."
            )
        return served

    def ollama_models(self, kind: str) -> list[dict[str, Any]] | None:
        """Ollama's own list of loaded (`ps`) or installed (`tags`) models. None from another server."""
        return self._look_up(f"api/{kind}", "models", "listing its models")

    def tokenize(self, text: str) -> int | None:
        """llama.cpp reads `content`, and vLLM `prompt`. Ollama and LM Studio have no such endpoint."""
        body = {"model": self.name, "content": text, "prompt": text, "add_special_tokens": False}
        tokens = self._look_up("tokenize", "tokens", "counting tokens", body)
        return None if tokens is None else len(tokens)

    def _look_up(self, path: str, key: str, activity: str, body: object = None) -> list[Any] | None:
        """One field from an endpoint that only some servers have."""
        address = f"{self._root}/{path}"
        try:
            if body:
                answer = self._client.post(address, cast_to=object, body=body)
            else:
                answer = self._client.get(address, cast_to=object)
        except openai.APITimeoutError as error:
            raise StallError(f"the server at {self.url} has stopped {activity}") from error
        except openai.APIError:
            return None
        return answer.get(key) if isinstance(answer, dict) else None

    def _send(self, content: Any, characters: int, **options: Any) -> object:
        self._is_responsive = False
        messages = [{"role": "user", "content": content}]
        reply = self._runner.run(ask(self._chat, characters, model=self.name, messages=messages, **options))
        self._is_responsive = True
        return reply


def _cause(error: openai.APIError) -> str:
    if isinstance(error, openai.APIStatusError) and error.response.is_redirect:
        return "it redirects elsewhere, and redirects are not followed"
    return error.message[:300]

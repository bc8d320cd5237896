"""Find out what a server does before it gets a paper: servers ignore the options that they do not know."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from openai.types.chat import ChatCompletion

from predcouncil.engines.labels import label_probabilities
from predcouncil.engines.server_address import require_local
from predcouncil.engines.server_client import ServerClient
from predcouncil.engines.server_replies import first_tokens, label_logprobs, text_and_reasoning
from predcouncil.errors import InputError, MemberError, UnitError
from predcouncil.schemas.council import Member, Model

QUESTION = "Is water wet? Answer with one word, Yes or No."
_LABELS = ("Yes", "No")
ONE_TOKEN: dict[str, Any] = {"max_tokens": 1, "temperature": 0}
PROBABILITIES: dict[str, Any] = {"logprobs": True, "top_logprobs": 20}

THINKING_ON = {"chat_template_kwargs": {"enable_thinking": True}}
# llama.cpp and vLLM pass this to the chat template.
_BY_TEMPLATE = {"chat_template_kwargs": {"enable_thinking": False}}
# Ollama reads only this one, and some other servers reject its value.
_BY_EFFORT = {**_BY_TEMPLATE, "reasoning_effort": "none"}

# What Ollama gives a model by default on the smallest machines.
_OLLAMA_LEAST_CONTEXT = 4096


class Abilities(NamedTuple):
    # What a request needs so that the model does not think, as far as that can be had.
    thinking_off: Mapping[str, Any]
    context: int
    # A prompt of fewer bytes is certain to arrive whole.
    safe_bytes: int


class ServerProbe:
    def __init__(self, client: ServerClient, model: Model) -> None:
        """Check what can be checked without waking the model."""
        self._client, self._model = client, model
        self._rates = isinstance(model, Member) and model.protocol == "rate"
        served = client.models()
        self._is_ollama = client.ollama_models("ps") is not None
        entry = self._named(served, "id")
        # llama.cpp serves its one model under any name.
        if not entry and (self._is_ollama or len(served) > 1):
            names = ", ".join(each["id"] for each in served)
            fetch = f" To fetch it, run `ollama pull {model.model}`." if self._is_ollama else ""
            raise InputError(f"{client.url} has no model {model.model!r}. It has {names}.{fetch}")
        entry = entry or served[0]
        self._stated: int | None = entry.get("max_model_len") or (entry.get("meta") or {}).get("n_ctx")
        if self._is_ollama:
            # A cloud model can be copied to a name that looks local.
            require_local(model, forwarded=bool(self._in_ollama("tags").get("remote_host")))
        elif not (self._stated or model.context):
            raise InputError(
                f"{client.url} does not state the context of {model.model!r}: set `context` in the council."
            )

    @property
    def longer_context(self) -> str:
        """How to give this server a longer context."""
        if self._is_ollama:
            return "restart Ollama with a larger OLLAMA_CONTEXT_LENGTH, such as 32768"
        return "start it with a longer context"

    def abilities(self, seconds: float | None = None) -> Abilities:
        """Ask for one token, and for a second if the model thinks. `seconds` bounds each wait."""
        switch, reply = self._quietest(seconds)
        # Ollama chooses a context when it loads the model, and states it only while the model is loaded.
        loaded = self._in_ollama("ps").get("context_length") if self._is_ollama else None
        limits = [limit for limit in (self._model.context, self._stated, loaded) if limit]
        context = min(limits, default=_OLLAMA_LEAST_CONTEXT)
        if self._rates:
            self._require_labels(reply)
        elif isinstance(self._model, Member) and loaded and loaded <= self._model.reasoning_tokens:
            raise MemberError(
                f"Ollama gives {self._model.model!r} a context of {loaded:,} tokens, which leaves no room "
                f"for a paper beside its reasoning: {self.longer_context}."
            )
        # No token is shorter than a byte, and the probe's count includes the chat template.
        safe = context - reply.usage.prompt_tokens if loaded and reply.usage else 0
        return Abilities(switch, context, safe)

    def _quietest(self, seconds: float | None) -> tuple[Mapping[str, Any], ChatCompletion]:
        """The first switch under which the model answers at once, or else the first, with its reply."""
        # A model may skip thinking about so easy a question, so Ollama is never left to its default.
        first: Mapping[str, Any] = _BY_EFFORT if self._is_ollama else _BY_TEMPLATE
        options = ONE_TOKEN | (PROBABILITIES if self._rates else {})
        reply = self._client.chat(QUESTION, 0, seconds=seconds, extra_body=first, **options)
        if _thinks(reply) and not self._is_ollama:
            with suppress(UnitError):
                other = self._client.chat(QUESTION, 0, seconds=seconds, extra_body=_BY_EFFORT, **options)
                if not _thinks(other):
                    return _BY_EFFORT, other
        return first, reply

    def _require_labels(self, reply: ChatCompletion) -> None:
        # A blank first token may be mere white space, so it is judged by its probabilities if it has any.
        if _thinks(reply) and (text_and_reasoning(reply)[1] or not reply.choices[0].logprobs):
            raise MemberError(
                f"{self._model.model!r} thinks before it answers, and {self._client.url} cannot turn that "
                "off. Choose a model that can answer at once, or set `protocol: deliberate`."
            )
        listed = first_tokens(reply)
        label_probabilities([label_logprobs(listed, _LABELS)], _LABELS, likeliest=listed[0].token)

    def _in_ollama(self, kind: str) -> Mapping[str, Any]:
        return self._named(self._client.ollama_models(kind) or (), "name")

    def _named(self, entries: Sequence[Mapping[str, Any]], key: str) -> Mapping[str, Any]:
        """Ollama ignores case, and adds a tag to a name that has none."""
        name = self._model.model.lower()
        return next((each for each in entries if each[key].lower() in (name, f"{name}:latest")), {})


def _thinks(reply: ChatCompletion) -> bool:
    """A first token that opens a thought is sent as a tag or as reasoning, or is swallowed."""
    text, reasoning = text_and_reasoning(reply)
    return bool(reasoning) or not text

"""Find a model's context length, and reject requests that do not fit in it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from predcouncil.engines.base import Reply, Request
from predcouncil.errors import InputError, UnitError
from predcouncil.schemas.council import Model

T = TypeVar("T")


def configured_context(config: Mapping[str, Any]) -> int | None:
    """The context that a model's config.json states."""
    limit: int | None = (config.get("text_config") or config).get("max_position_embeddings")
    return limit


def context_of(model: Model, config: Mapping[str, Any]) -> int:
    """The council's setting, but never more than the model was built for."""
    limits = [limit for limit in (model.context, configured_context(config)) if limit]
    if not limits:
        raise InputError(f"Model {model.model!r} states no context length: set `context` in the council.")
    return min(limits)


def require_fit(prompt_tokens: int, answer_tokens: int, context: int) -> None:
    if prompt_tokens + answer_tokens > context:
        raise UnitError(
            f"a prompt of {prompt_tokens:,} tokens and an answer of up to {answer_tokens:,} "
            f"do not fit the model's context of {context:,}"
        )


def answer_each(requests: Sequence[Request], answer: Callable[[Request], T]) -> list[T | Reply]:
    """Each request's answer or its refusal, so that one which cannot be done does not fail its batch."""
    answers: list[T | Reply] = []
    errors = []
    for request in requests:
        try:
            answers.append(answer(request))
        except UnitError as error:
            errors.append(error)
            answers.append(Reply("", finished=False, refusal=str(error)))
    if errors and len(errors) == len(requests):
        raise errors[0]
    return answers

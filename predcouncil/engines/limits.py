"""A model's context, and the refusal of whatever does not fit it."""

from typing import Any

from predcouncil.errors import InputError, UnitError
from predcouncil.schemas.council import Model


def context_of(model: Model, config: Any) -> int:
    """The council's setting, but never more than the model was built for."""
    built_for = getattr(config.get_text_config(decoder=True), "max_position_embeddings", None)
    limits: list[int] = [limit for limit in (model.context, built_for) if limit]
    if not limits:
        raise InputError(f"Model {model.model!r} states no context length: set `context` in the council.")
    return min(limits)


def require_fit(prompt_tokens: int, answer_tokens: int, context: int) -> None:
    if prompt_tokens + answer_tokens > context:
        raise UnitError(
            f"a prompt of {prompt_tokens:,} tokens and an answer of up to {answer_tokens:,} "
            f"do not fit the model's context of {context:,}"
        )

"""What a member's key needs to know about how its chat template is used."""

import logging
from functools import cache

from predcouncil.engines import hub
from predcouncil.engines.templates import ChatTemplate, load_tokenizer
from predcouncil.schemas.council import Member

_USE_TEMPLATES = ("transformers", "mlx", "vllm")


@cache
def prompt_version(member: Member) -> tuple[int, ...]:
    """Further parts for a pinned member's key. There are none if its prompts are as they always were.

    Only the tokenizer is downloaded. A member with a head keeps the prompts that the head was trained on.
    """
    if member.engine not in _USE_TEMPLATES or member.head or not member.revision:
        return ()
    source = hub.files(member) if hub.is_cached(member) else member.model
    try:
        template = ChatTemplate(load_tokenizer(source, member.revision))
    except Exception:  # noqa: BLE001 (a broken member fails when it loads, and must not stop the others)
        logging.getLogger("predcouncil").warning(
            "The chat template of %s cannot be read, so its stored answers are kept unchecked.", member.name
        )
        return ()
    version = template.version(think=member.protocol == "deliberate" and member.reasoning_tokens > 0)
    return (version,) if version > 1 else ()

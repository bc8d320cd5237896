"""Reject a member that is not a chat model, before its weights are downloaded."""

import json

from predcouncil.engines import hub
from predcouncil.engines.registry import engine_of
from predcouncil.errors import InputError
from predcouncil.schemas.council import Member


def require_chat_model(member: Member) -> None:
    if engine_of(member).is_server:
        return
    config = json.loads(hub.config_file(member).read_bytes())
    classifies = any(name.endswith("Classification") for name in config.get("architectures") or ())
    if classifies or config.get("is_encoder_decoder"):
        raise InputError(
            f"{member.name} is a classifier or a sequence-to-sequence model, and a member must be a chat "
            "model. Name one in the council's file, or use `--council light`."
        )

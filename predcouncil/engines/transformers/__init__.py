"""Hugging Face transformers, on CUDA, Apple silicon or a CPU."""

from typing import Any

from transformers import AutoConfig

from predcouncil.engines import hub
from predcouncil.schemas.council import Model


def load(model: Model, *, vision: bool) -> Any:
    """The engine for the model's architecture."""
    if vision:
        from predcouncil.engines.transformers.vision import VisionEngine

        return VisionEngine(model)
    from predcouncil.engines.transformers.chat import ChatEngine
    from predcouncil.engines.transformers.encoders import EntailmentEngine, Seq2SeqEngine

    config = AutoConfig.from_pretrained(hub.files(model), trust_remote_code=False)
    if any(name.endswith("ForSequenceClassification") for name in config.architectures or ()):
        return EntailmentEngine(model)
    return Seq2SeqEngine(model) if config.is_encoder_decoder else ChatEngine(model)

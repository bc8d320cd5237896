"""Hugging Face transformers, on CUDA, Apple silicon or a CPU."""

from typing import Any

from predcouncil.schemas.council import Model


def load(model: Model, *, vision: bool) -> Any:
    if vision:
        from predcouncil.engines.transformers.vision import VisionEngine

        return VisionEngine(model)
    from predcouncil.engines.transformers.chat import ChatEngine

    return ChatEngine(model)

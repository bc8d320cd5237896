"""Model runtimes behind one small interface. Each is imported only when a model needs it."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from predcouncil.engines.base import Engine
    from predcouncil.schemas.council import Model


def load_engine(model: Model, *, vision: bool = False) -> Engine:
    engine: Engine = import_module(f"predcouncil.engines.{model.engine}").load(model, vision=vision)
    return engine

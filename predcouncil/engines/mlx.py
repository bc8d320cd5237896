"""MLX, the runtime for Apple silicon."""

import sys

from predcouncil.engines.base import Engine
from predcouncil.engines.registry import importing
from predcouncil.schemas.council import Model

INSTALL = 'pip install ".[mlx]"' + ("" if sys.platform == "darwin" else ' "mlx[cpu]"')


def load(model: Model, *, vision: bool) -> Engine:
    if vision:
        with importing("mlx", INSTALL):
            from predcouncil.engines.mlx_vision import MlxVisionEngine
        return MlxVisionEngine(model)
    with importing("mlx", INSTALL):
        from predcouncil.engines.mlx_chat import MlxChatEngine
    return MlxChatEngine(model)

"""The roles that a council's models play, and what each needs from a node."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from predcouncil.actors.placement import GB, Needs
from predcouncil.actors.work import Role, Worker
from predcouncil.engines import hub
from predcouncil.schemas.council import Model

# Python, torch and a batch's activations.
_RUNTIME_GB = 0.8


def model_role(name: str, worker: Callable[[Any], Worker], model: Model, after: Iterable[Role] = ()) -> Role:
    return Role(name, partial(worker, model), partial(needs_of, model), tuple(after), model)


def needs_of(model: Model) -> Needs:
    if model.engine == "server":
        return Needs(memory_gb=0.2, head_only=not model.allow_remote)
    # Weights stored in 16 bits double when transformers loads them for a CPU.
    growth = 2 if model.engine == "transformers" else 1.3
    memory = model.memory_gb or _RUNTIME_GB + growth * hub.weight_bytes(model) / GB
    return Needs(memory, model.engine, gpus=0 if model.engine == "mlx" else model.gpus)

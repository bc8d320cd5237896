"""The role in which a speech model hears sound, and what decides its activations."""

from collections.abc import Callable
from functools import partial

from predcouncil.actors.placement import Needs
from predcouncil.actors.work import Role, Worker
from predcouncil.pipelines.shared.roles import model_role
from predcouncil.schemas.record import digest
from predcouncil.schemas.sweep import LOG_MEL, SweepModel

# Raised when a change in the code would give other activations.
_VERSION = 1
_MEL_GB = 0.8


def listening_role(worker: Callable[..., Worker], model: SweepModel | None, seed: int) -> Role:
    """`worker` is a kind of `Listener`. With no model, it is for the log-mel control."""
    build = partial(worker, model, seed)
    return (
        model_role(model.title, build, model.weights)
        if model
        else Role(LOG_MEL, build, partial(Needs, _MEL_GB))
    )


def hearing_key(model: SweepModel | None, seed: int, *, untrained: bool) -> str:
    if not model:
        return digest(LOG_MEL, _VERSION)
    settings = model.model_dump(include={"name", "revision", "window", "margin", "precision"})
    return digest(settings, _VERSION, seed if untrained or model.untrained else None)

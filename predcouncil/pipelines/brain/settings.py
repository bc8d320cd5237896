"""A sweep's file, with its paths made whole, and its plan."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from predcouncil.errors import InputError
from predcouncil.files.documents import read_yaml
from predcouncil.pipelines.shared.models import located, pinned, with_layers
from predcouncil.pipelines.shared.shelf import Shelf
from predcouncil.schemas.sweep import DESTRIEUX, Sweep

RECORD = "sweep"


def load_sweep(path: Path) -> Sweep:
    if not path.is_file():
        raise InputError(f"The sweep {path} does not exist.")
    folder = path.parent.absolute()
    sweep: Sweep = _anchored(read_yaml(path, Sweep), folder)
    return sweep.model_copy(update={"models": tuple(located(model, folder) for model in sweep.models)})


def planned(sweep: Sweep, before: Sweep | None, shelf: Shelf) -> Sweep:
    models = pinned(sweep.models, before.models if before else (), shelf)
    plan = sweep.model_copy(update={"models": tuple(with_layers(model, shelf.store) for model in models)})
    if plan.forecast and "words" not in plan.modalities:
        raise InputError("`forecast` counts its distances in words, so it needs a language model.")
    return plan


def _anchored(value: Any, folder: Path) -> Any:
    """Every path within a record, taken from the folder of the file that names it."""
    if isinstance(value, Path):
        return value if str(value).lower() == DESTRIEUX else folder / value.expanduser()
    if isinstance(value, BaseModel):
        return value.model_copy(update=_anchored(dict(value), folder))
    if isinstance(value, dict):
        return {name: _anchored(item, folder) for name, item in value.items()}
    return tuple(_anchored(item, folder) for item in value) if isinstance(value, tuple) else value

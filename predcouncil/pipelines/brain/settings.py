"""A sweep's settings: loading them, and resolving their paths, revisions and layers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from predcouncil.errors import InputError
from predcouncil.files.documents import from_object, read_yaml
from predcouncil.pipelines.shared.models import located, pinned, with_layers
from predcouncil.schemas.sweep import DESTRIEUX, Sweep
from predcouncil.store.artifacts import ArtifactStore

RECORD = "sweep"
SweepLike = str | Path | Sweep | Mapping[str, Any]


def load_settings(given: SweepLike) -> tuple[str, Sweep]:
    """The sweep's title, and the sweep with its paths made absolute."""
    if isinstance(given, str | Path):
        if not (path := Path(given).expanduser()).is_file():
            raise InputError(f"The sweep {path} does not exist.")
        title, folder, sweep = path.stem, path.parent.absolute(), read_yaml(path, Sweep)
    else:
        title, folder, sweep = "sweep", Path.cwd(), from_object(Sweep, given, "The sweep")
    sweep = _anchored(sweep, folder)
    return title, sweep.model_copy(update={"models": tuple(located(model, folder) for model in sweep.models)})


def resolved(sweep: Sweep, before: Sweep | None, artifacts: ArtifactStore) -> Sweep:
    """With the models pinned, and their layers listed."""
    models = pinned(sweep.models, before.models if before else (), artifacts)
    plan = sweep.model_copy(update={"models": tuple(with_layers(model, artifacts.store) for model in models)})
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

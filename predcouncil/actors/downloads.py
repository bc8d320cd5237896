"""Fetching a job's models, with their size stated first."""

from collections.abc import Iterable

from predcouncil.actors.session import on_cluster
from predcouncil.actors.work import Observer
from predcouncil.engines import hub
from predcouncil.engines.registry import engine_of
from predcouncil.errors import InputError
from predcouncil.schemas.council import Model


def download(models: Iterable[Model], observer: Observer) -> None:
    """On a cluster each node fetches what it runs. Here it is done first, with progress bars."""
    missing = {
        model.model: model for model in models if not (engine_of(model).is_server or hub.is_cached(model))
    }
    if not missing:
        return
    sizes = {name: hub.weight_bytes(model) / 1e9 for name, model in missing.items()}
    if not on_cluster():
        for model in missing.values():
            hub.require_access(model)
        hub.require_room(1e9 * sum(sizes.values()))
    each = ", ".join(f"{name} ({size:.1f} GB)" for name, size in sizes.items())
    observer.notice(f"Downloading {sum(sizes.values()):.1f} GB: {each}.")
    for name, model in () if on_cluster() else missing.items():
        try:
            hub.files(model)
        except Exception as error:  # The hub's client lets the errors of its HTTP library through.
            raise InputError(f"{name} could not be downloaded: {error}") from error

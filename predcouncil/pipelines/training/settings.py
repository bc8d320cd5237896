"""A run's settings: a preset or a file, with its paths made whole and its model pinned."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from predcouncil.engines import hub
from predcouncil.errors import InputError
from predcouncil.files.documents import find_named, read_yaml, validated
from predcouncil.schemas.record import digest
from predcouncil.schemas.training import SETTINGS, SettingsHeader, Training, TrainingRun
from predcouncil.store.artifacts import ArtifactStore

PRESETS = Path(__file__).parents[2] / "trainings"


def load_settings(name: str | Path, given: Mapping[str, Any]) -> Training:
    """`given` comes before the file, and the file before the preset that it names."""
    path = find_named(name, PRESETS, "training settings")
    heading = read_yaml(path, SettingsHeader)
    folder, content = path.parent.absolute(), _keys(heading)
    if heading.preset:
        preset = read_yaml(find_named(heading.preset, PRESETS, "preset"), SettingsHeader)
        content = _merged(_keys(preset), content)
    if "objective" not in content:
        raise InputError(f"{path} needs a `preset`, or an `objective`: one of {', '.join(SETTINGS)}.")
    settings = validated(SETTINGS[content["objective"]], content | dict(given), path)
    if not settings.data:
        raise InputError(f"{name} names no data. Give --data, or the key `data`.")
    whole: dict[str, Any] = {
        key: tuple(folder / each.expanduser() for each in paths)
        for key, paths in (("data", settings.data), ("held_out", settings.held_out))
    }
    if settings.model and (own := folder / Path(settings.model).expanduser()).is_dir():
        whole["model"] = str(own)
    return settings.model_copy(update=whole)


def pinned(settings: Training, before: TrainingRun | None, artifacts: ArtifactStore) -> Training:
    """A folder is known by its content. A hub model keeps the revision with which the run began."""
    if not settings.weights:
        return settings
    if (folder := Path(settings.weights.model)).is_dir():
        if not (weights := sorted(folder.glob("*.safetensors"))):
            raise InputError(f"{folder} has no safetensors weights, the only kind that is loaded.")
        revision = digest(
            [artifacts.fingerprint(file) for file in [*weights, *sorted(folder.glob("*.json"))]]
        )
        return settings.model_copy(update={"revision": revision})
    if before and before.model == settings.model and not hub.is_commit(settings.revision or ""):
        return settings.model_copy(update={"revision": before.settings["revision"]})
    return settings.model_copy(update={"revision": hub.pin(settings.weights).revision})


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _keys(heading: SettingsHeader) -> dict[str, Any]:
    return (heading.model_extra or {}) | ({"objective": heading.objective} if heading.objective else {})

"""Find a model's files on the Hugging Face hub: pin its revision, and prefer the local cache."""

import json
import logging
import os
import re
import shutil
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import TypeVar

from predcouncil.engines.registry import engine_of
from predcouncil.errors import InputError
from predcouncil.files.atomic import write_file
from predcouncil.schemas.council import Model
from predcouncil.schemas.names import require_readable
from predcouncil.schemas.record import digest

M = TypeVar("M", bound=Model)

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Safetensors load without running code. Other formats of the same weights are never fetched.
_WANTED = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja", "*.tiktoken"]
_UNWANTED = ["*/*", "consolidated*"]


def pin(model: M, earlier: str | None = None) -> M:
    """The model with its revision fixed: its own, an `earlier` one, the cached one, or the hub's newest."""
    if engine_of(model).is_server:
        return model
    folder = Path(model.model).expanduser()
    if folder.is_dir():
        require_readable(folder.resolve())
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in _weights(folder)]
        return model.model_copy(update={"model": str(folder.resolve()), "revision": digest(stamps)})
    if is_commit(revision := model.revision or earlier or ""):
        return model.model_copy(update={"revision": revision})
    cached = _cached(model)
    return model.model_copy(update={"revision": cached.name if cached else _listing(model)[0]})


def is_commit(revision: str) -> bool:
    """Whether a revision is a commit hash, and not a branch or a tag."""
    return re.fullmatch("[0-9a-f]{40}", revision) is not None


def files(model: Model) -> Path:
    """The folder of a model's files, downloaded if they are not here yet."""
    from huggingface_hub import snapshot_download

    if folder := _cached(model):
        return folder
    require_access(model)
    require_room(weight_bytes(model))
    return Path(
        snapshot_download(
            model.model, revision=model.revision, allow_patterns=_WANTED, ignore_patterns=_UNWANTED
        )
    )


def config_file(model: Model) -> Path:
    """Its config.json, without its weights."""
    from huggingface_hub import hf_hub_download

    if folder := _cached(model):
        return folder / "config.json"
    require_access(model)
    try:
        return Path(hf_hub_download(model.model, "config.json", revision=model.revision))
    except Exception as error:  # The hub's client lets the errors of its HTTP library through.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"Model {model.model!r} could not be downloaded: {cause}") from error


def require_access(model: Model) -> None:
    """Refuse a gated model that the user may not download. The hub lists its files for anyone."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import GatedRepoError

    try:
        get_hf_file_metadata(hf_hub_url(model.model, "config.json", revision=model.revision))
    except GatedRepoError:
        raise InputError(
            f"Model {model.model!r} is gated. Accept its terms at https://huggingface.co/{model.model},"
            " and run `hf auth login`."
        ) from None
    except Exception:  # noqa: BLE001 (the download names any other fault)
        return


def free_bytes() -> int:
    """On the disk of the model cache."""
    from huggingface_hub.constants import HF_HUB_CACHE

    cache = Path(HF_HUB_CACHE).expanduser().absolute()
    return shutil.disk_usage(next(folder for folder in (cache, *cache.parents) if folder.exists())).free


def require_room(size: float) -> None:
    if size >= (free := free_bytes()):
        raise InputError(
            f"The models need {size / 1e9:.1f} GB of disk, and the model cache has {free / 1e9:.1f} GB free."
            " Set HF_HOME to a folder on a larger disk."
        )


def is_cached(model: Model) -> bool:
    return _cached(model) is not None


def weight_bytes(model: Model) -> int:
    cached = _cached(model)
    return sum(file.stat().st_size for file in _weights(cached)) if cached else _listing(model)[1]


def _weights(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.safetensors") if _is_weights(file.name))


def _is_weights(name: str) -> bool:
    return name.endswith(".safetensors") and not any(fnmatch(name, pattern) for pattern in _UNWANTED)


def _cached(model: Model) -> Path | None:
    if (folder := Path(model.model).expanduser()).is_dir():
        return folder
    if (found := _snapshot(model, model.revision)) or is_commit(model.revision or ""):
        return found
    # A download by commit does not tell the cache which branch or tag led to it.
    if known := _cached_listing(model):
        return _snapshot(model, known[0])
    if not (unnamed := _unnamed_snapshots(model)):
        return None
    try:
        return _snapshot(model, _listing(model)[0])
    except InputError:
        if model.revision or len(unnamed) > 1:
            return None
        logging.getLogger("predcouncil").warning(
            "The hub gave no answer, so %s is taken at its cached revision, %s.", model.model, unnamed[0].name
        )
        return unnamed[0]


def _unnamed_snapshots(model: Model) -> list[Path]:
    """The complete cached snapshots that no known branch or tag points to."""
    from huggingface_hub import constants

    folder = Path(constants.HF_HUB_CACHE).expanduser() / f"models--{model.model.replace('/', '--')}"
    named = {ref.read_text() for ref in folder.glob("refs/**/*") if ref.is_file()}
    commits = [each.name for each in folder.glob("snapshots/*") if each.name not in named]
    return [found for commit in commits if (found := _snapshot(model, commit))]


def _snapshot(model: Model, revision: str | None) -> Path | None:
    from huggingface_hub import snapshot_download

    try:
        folder = Path(
            snapshot_download(
                model.model,
                revision=revision,
                allow_patterns=_WANTED,
                ignore_patterns=_UNWANTED,
                local_files_only=True,
            )
        )
    except (OSError, ValueError):
        return None
    return folder if _weights(folder) else None


def _listing(model: Model) -> tuple[str, int]:
    """The hub's revision, and the size of its weights. It is asked once, even if no download follows."""
    if known := _cached_listing(model):
        return known
    commit, size = _ask_hub(model)
    # The cache may be one that is shared, and cannot be written to.
    with suppress(OSError):
        for revision in (model.revision, commit):
            write_file(_listing_file(model, revision), json.dumps([commit, size]))
    return commit, size


def _cached_listing(model: Model) -> tuple[str, int] | None:
    try:
        commit, size = json.loads(_listing_file(model, model.revision).read_bytes())
    except (OSError, ValueError, TypeError):
        return None
    return commit, size


def _listing_file(model: Model, revision: str | None) -> Path:
    """The file that caches a revision lookup, in Hugging Face's folder for other libraries' assets."""
    from huggingface_hub import constants

    name = digest(model.model, revision or "main")
    return Path(constants.HF_ASSETS_CACHE).expanduser() / "predcouncil/revisions" / f"{name}.json"


def _ask_hub(model: Model) -> tuple[str, int]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, model_info

    try:
        info = model_info(model.model, revision=model.revision, files_metadata=True, timeout=30)
        # A mirror of the hub may list files without their sizes.
        sizes = [
            file.size
            or get_hf_file_metadata(hf_hub_url(model.model, file.rfilename, revision=info.sha)).size
            or 0
            for file in info.siblings or ()
            if _is_weights(file.rfilename)
        ]
    except Exception as error:  # The hub's client lets the errors of its HTTP library through.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Model {model.model!r} is no folder and is not cached, and the hub says: {cause}"
        ) from error
    if not sizes or not info.sha:
        raise InputError(f"Model {model.model!r} has no safetensors weights, the only kind that is loaded.")
    return info.sha, sum(sizes)

"""Where a job's inputs lie, and where its results go."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from predcouncil.actors.session import restore_home
from predcouncil.errors import InputError

Paths = str | Path | Iterable[str | Path]
_WORKING_COPY = re.compile(rb"^.*/runtime_resources/working_dir_files/[^/]+/")


def given_paths(paths: Paths) -> list[Path]:
    several = [paths] if isinstance(paths, str | Path) else paths
    # A second Ray node on the same machine replaces a job's working directory, and relative paths go stale.
    return [Path(each).expanduser().absolute() for each in several]


def place_of(file: Path, start: Path | None = None) -> str:
    """A name for an input that holds from one job to the next, and that any store can keep.

    Each submitted job has its own copy of the working directory, so a file in that goes by its path within.
    """
    path = file.parent.resolve() / file.name
    return quote(
        _WORKING_COPY.sub(b"", os.fsencode(os.path.relpath(path, start.resolve()) if start else path))
    )


def file_at(place: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(place)))


def output_folder(out: str | Path) -> Path:
    """The folder that `out` means.

    Under `ray job submit` the working directory is a temporary copy, so a relative path is taken from a
    lasting root on the head node: $PREDCOUNCIL_HOME, or ~/predcouncil.
    """
    if "RAY_JOB_CONFIG_JSON_ENV_VAR" not in os.environ:
        return Path(out).expanduser()
    restore_home()
    path = Path(os.environ.get("PREDCOUNCIL_HOME", "~/predcouncil")).expanduser() / Path(out).expanduser()
    if "runtime_resources" in path.resolve().parts:
        raise InputError(
            f"{out} is in Ray's temporary copy of the working directory, which does not outlive the job."
        )
    return path

"""Where a job's inputs lie, and where its results go."""

import os
from collections.abc import Iterable
from pathlib import Path

from predcouncil.actors.session import restore_home
from predcouncil.errors import InputError

Paths = str | Path | Iterable[str | Path]


def given_paths(paths: Paths) -> list[Path]:
    several = [paths] if isinstance(paths, str | Path) else paths
    # A second Ray node on the same machine replaces a job's working directory, and relative paths go stale.
    return [Path(each).expanduser().absolute() for each in several]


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

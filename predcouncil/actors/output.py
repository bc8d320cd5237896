"""Where a job's results go."""

import os
from pathlib import Path

from predcouncil.actors.session import restore_home
from predcouncil.errors import InputError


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

"""Where a job's results go."""

import os
from pathlib import Path

from predcouncil.errors import InputError


def output_folder(out: str | Path) -> Path:
    """The folder that `out` means.

    Under `ray job submit` the working directory is a temporary copy, so a relative path is taken from a lasting
    root on the head node: $PREDCOUNCIL_HOME, or ~/predcouncil.
    """
    path = Path(out).expanduser()
    if "RAY_JOB_CONFIG_JSON_ENV_VAR" not in os.environ:
        return path
    path = Path(os.environ.get("PREDCOUNCIL_HOME", "~/predcouncil")).expanduser() / path
    if "runtime_resources" in path.resolve().parts:
        raise InputError(
            f"{out} is in Ray's temporary copy of the working directory, which does not outlive the job."
        )
    return path

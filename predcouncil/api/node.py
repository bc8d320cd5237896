"""`node`: a lasting Ray node for `ray job submit`, started so that it contacts only its own cluster."""

import os
import secrets
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from platformdirs import user_cache_path

from predcouncil.actors.session import private_environment
from predcouncil.errors import InputError
from predcouncil.files.scratch import scratch_folder


def run_node(join: str | None, ip: str | None, ray_options: Sequence[str] = ()) -> NoReturn:
    """Become `ray start`. A head makes a token if there is none, where Ray's clients look for it."""
    if join and not ip:
        raise InputError("A node that joins a head needs `--ip`, its own address in the cluster.")
    token = Path(os.environ.get("RAY_AUTH_TOKEN_PATH", Path.home() / ".ray" / "auth_token"))
    if not token.is_file():
        if join:
            raise InputError(f"{token} is missing. Copy it from the head, so that this node may join.")
        _make_token(token)
    home = user_cache_path("predcouncil") / "ray-home"
    home.mkdir(parents=True, exist_ok=True)
    environment = os.environ | private_environment(home)
    # A job's `python` is then this one, whether or not its virtual environment is active.
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    environment["RAY_AUTH_TOKEN_PATH"] = str(token)
    program = f"from predcouncil.actors.session import ray_command; ray_command({join and ip!r})"
    # The folder outlasts the node, with its logs, until the next job or node starts here.
    with scratch_folder() as folder:
        options = [
            f"--address={join}" if join else "--head",
            *([f"--node-ip-address={ip}"] if ip else []),
            f"--temp-dir={folder}",
            # Any free port. A job's own Ray may hold the usual one, and the node would then take no job.
            "--dashboard-agent-listen-port=0",
            *ray_options,
        ]
        os.execve(
            sys.executable,
            [sys.executable, "-c", program, "start", "--block", *options],
            environment | {"TMPDIR": str(folder)},
        )


def _make_token(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(secrets.token_hex(32))

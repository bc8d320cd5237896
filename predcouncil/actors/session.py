"""Joining the cluster that a job was submitted to, or starting a Ray that never leaves loopback."""

import gc
import logging
import os
import secrets
import signal
import site
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from predcouncil.actors.hardware import USABLE_MEMORY, cuda_environment
from predcouncil.errors import InputError, RayStoppedError
from predcouncil.files.scratch import scratch_folder
from predcouncil.schemas.names import is_readable, readable

_OBJECT_STORE_BYTES = 512 * 2**20
_REAL_HOME = "PREDCOUNCIL_REAL_HOME"
_REAL_DIRECTORY = "PREDCOUNCIL_REAL_DIRECTORY"
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# Ray would print a C++ stack on SIGTERM, and pages of its logs about deaths that the job itself reports.
_QUIET = {
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
    "RAY_DEDUP_LOGS_SKIP_REGEX": "^(Raylet is terminated|A worker died or was killed|The node with node id)",
}

# The processes without which this job's own Ray does nothing, by name. Empty on a cluster.
_essential: dict[str, psutil.Process] = {}


def on_cluster() -> bool:
    """`ray job submit` sets this address for its job. An http one only tells that command where to submit."""
    address = os.environ.get("RAY_ADDRESS", "")
    return address not in ("", "local") and not address.startswith("http")


def private_environment(home: Path) -> dict[str, str]:
    """The settings under which Ray contacts nothing but its own nodes."""
    # Without this file in its HOME, every head probes the cloud metadata addresses.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        _REAL_HOME: str(Path.home()),
        "PYTHONUSERBASE": site.getuserbase(),
        # Ray then listens on loopback or the address that it is given, and looks up none by a public server.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        **cuda_environment(),
    }


def ray_command(worker_ip: str | None) -> None:
    """Run the `ray` command on this program's arguments, as a head or as a worker."""
    from ray._private import ray_constants, services
    from ray.scripts.scripts import main

    if worker_ip:
        # It joins no head without the first. With that, it would look up its address by a public DNS server.
        ray_constants.ENABLE_RAY_CLUSTER = True
        services.node_ip_address_from_perspective = lambda *_: worker_ip  # type: ignore[attr-defined]
    main()


def restore_home() -> None:
    """In a process that Ray started, find the user's own model cache and files again."""
    if _REAL_HOME in os.environ:
        os.environ["HOME"] = os.environ[_REAL_HOME]


def prepare_process() -> None:
    """The first step of a process that is ours alone: the command, or an actor."""
    restore_home()
    if _REAL_DIRECTORY in os.environ:
        os.chdir(os.environ.pop(_REAL_DIRECTORY))
    # At Python's own pace, collections take a quarter of the time that torch and transformers need to load.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def require_ray() -> None:
    """Ray itself takes up to a minute to notice that a part of it has died, and then blames the workers."""
    for name, process in _essential.items():
        if not _is_alive(process):
            raise RayStoppedError(
                f"Ray stopped under this job: its {name} (process {process.pid}) has died. It may have been"
                " killed for memory, or by `ray stop`. Finished work is kept: run the command again."
            )


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    return False


@contextmanager
def ray_session() -> Iterator[None]:
    """Connect to Ray for a block. A connection that the caller already has is used, and left open."""
    with ExitStack() as stack:
        folder = None if on_cluster() else stack.enter_context(scratch_folder())
        with _environment(_QUIET | (_own_environment(folder) if folder else {})):
            import ray

            if not ray.is_initialized():
                stack.enter_context(_own_ray(folder) if folder else _connection())
        yield


@contextmanager
def _environment(changes: Mapping[str, str]) -> Iterator[None]:
    """Ray passes the environment on to what it starts, and adds variables of its own. All is put back."""
    before = dict(os.environ)
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in os.environ.keys() - before:
            del os.environ[name]
        os.environ.update(before)


def _own_environment(folder: Path) -> dict[str, str]:
    return private_environment(folder) | {
        "TMPDIR": str(folder),
        "RAY_AUTH_TOKEN": _token(),
        # Any free ports, so that a `node` finds the usual ones free.
        "DASHBOARD_METRIC_PORT": "0",
        "AUTOSCALER_METRIC_PORT": "0",
        _REAL_DIRECTORY: str(Path.cwd()),
    }


@cache
def _token() -> str:
    """One for the process, because Ray reads it only once."""
    return secrets.token_hex(32)


@contextmanager
def _own_ray(folder: Path) -> Iterator[None]:
    from ray._common.utils import get_system_memory
    from ray._private import ray_constants

    # A caller who imported Ray first has had these read already, and Ray has no option for either.
    ray_constants.ENABLE_RAY_CLUSTER = ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    started: set[psutil.Process] = set()
    try:
        with _connection(
            address="local",
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            # Ray's default is what is free at this moment, which would let a browser decide what fits.
            _memory=int(USABLE_MEMORY * get_system_memory()),
            _temp_dir=str(folder),
        ):
            started |= _started_in(folder)
            for process in started:
                with suppress(psutil.NoSuchProcess):
                    if (name := process.name()) in ("raylet", "gcs_server"):
                        _essential[name] = process
            try:
                yield
            finally:
                started |= _started_in(folder)
    finally:
        _essential.clear()
        # A failed start, or a death among them, leaves some running. None may outlive the file in its HOME.
        for process in started | _started_in(folder):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _started_in(folder: Path) -> set[psutil.Process]:
    """Ray's own children of this process, and theirs."""
    found = set()
    for process in psutil.Process().children():
        with suppress(psutil.Error):
            if any(str(folder) in word for word in process.cmdline()):
                found |= {process, *process.children(recursive=True)}
    return found


@contextmanager
def _connection(**options: Any) -> Iterator[None]:
    import ray

    try:
        # Ray passes the working directory on as UTF-8. Actors go back to it.
        with _keeping_sigterm(), nullcontext() if is_readable(Path.cwd()) else chdir("/"):
            try:
                ray.init(log_to_driver=False, logging_level=logging.ERROR, **options)
            except UnicodeEncodeError as error:
                raise InputError(
                    f"Ray needs the program's path and arguments in UTF-8: {readable(error.object)}"
                ) from error
            except Exception as error:  # Ray raises plain ones.
                raise RayStoppedError(f"Ray could not be started or reached: {error}") from error
        yield
    finally:
        ray.shutdown()


@contextmanager
def _keeping_sigterm() -> Iterator[None]:
    """`ray.init` puts in a handler of its own, which exits. The program's own is put back, and told."""
    handler = signal.getsignal(signal.SIGTERM)
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    try:
        yield
    except SystemExit:
        signal.signal(signal.SIGTERM, handler)
        signal.raise_signal(signal.SIGTERM)
        raise
    finally:
        signal.signal(signal.SIGTERM, handler)

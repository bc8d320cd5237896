"""Joining the cluster that a job was submitted to, or starting a Ray that never leaves loopback."""

import gc
import logging
import os
import secrets
import site
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from predcouncil.actors.placement import USABLE_MEMORY, Node, this_machine

_OBJECT_STORE_BYTES = 512 * 2**20
_REAL_HOME = "PREDCOUNCIL_REAL_HOME"
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# The dashboard, the autoscaler and the log relay. Ray has no switch for them, and they double its start.
_UNUSED_SERVICES = ("start_api_server", "start_monitor", "start_log_monitor")


def on_cluster() -> bool:
    """`ray job submit` sets this address for its job. An http one only tells that command where to submit."""
    address = os.environ.get("RAY_ADDRESS", "")
    return address not in ("", "local") and not address.startswith("http")


def private_environment(home: Path, *, loopback: bool = True) -> dict[str, str]:
    """The settings under which Ray contacts nothing but its own nodes, and with `loopback`, only this one."""
    # Without this file in its HOME, every head probes the cloud metadata addresses.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "HOME": str(home),
        _REAL_HOME: str(Path.home()),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0" if loopback else "1",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    }


def make_token(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(secrets.token_hex(32))


def restore_home() -> None:
    """In a process that Ray started, find the user's own model cache and files again."""
    if _REAL_HOME in os.environ:
        os.environ["HOME"] = os.environ[_REAL_HOME]


def settle_in() -> None:
    """The first step of a process that is ours alone: the command, or an actor."""
    restore_home()
    # At Python's own pace, collections take a quarter of the time that torch and transformers need to load.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@cache
def _private_home() -> TemporaryDirectory[str]:
    """One for the process, because Ray reads its token from there only once."""
    home = TemporaryDirectory(prefix="predcouncil-")
    make_token(Path(home.name, ".ray", "auth_token"))
    return home


@contextmanager
def ray_session() -> Iterator[None]:
    """Connect to Ray for a block. A connection that the caller already has is used, and left open."""
    # It brings in asyncio, which would double the time that any command takes to start.
    from unittest.mock import patch

    local = not on_cluster()
    with patch.dict(os.environ, private_environment(Path(_private_home().name)) if local else {}):
        import ray

        borrowed = ray.is_initialized()
        if not borrowed and local:
            skipped: dict[str, Any] = dict.fromkeys(_UNUSED_SERVICES, lambda *_, **__: None)
            with patch.multiple("ray._private.node.Node", create=True, **skipped):
                _start_own_ray()
        elif not borrowed:
            ray.init(log_to_driver=False, logging_level=logging.ERROR)
    try:
        yield
    finally:
        if not borrowed:
            ray.shutdown()


def _start_own_ray() -> None:
    import ray
    from ray._common.utils import get_system_memory
    from ray._private import ray_constants

    # A caller who imported Ray first has had these read already.
    ray_constants.ENABLE_RAY_CLUSTER = ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    ray.init(
        "local",
        include_dashboard=False,
        object_store_memory=_OBJECT_STORE_BYTES,
        # Ray's default is what is free at this moment, which would let a browser decide what fits.
        _memory=int(USABLE_MEMORY * get_system_memory()),
        log_to_driver=False,
        logging_level=logging.ERROR,
    )


def visible_nodes() -> list[Node]:
    """The nodes that a job would run on. Starts nothing."""
    if not on_cluster():
        return [this_machine()]
    with ray_session():
        from predcouncil.actors.host import live_nodes

        return live_nodes()

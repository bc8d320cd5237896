"""The runtimes that .ci/engines installs outside the environment."""

import ctypes
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("PREDCOUNCIL_TEST_CACHE") or _HOME / "predcouncil-ci")


def require_mlx():
    if sys.platform == "linux":
        blas = CACHE / "conda/lib/libopenblas.so.0"
        if not blas.exists():
            pytest.skip("MLX on Linux is too slow without OpenBLAS: run .ci/engines")
        # Loaded first, it takes the place of the plain BLAS that MLX ships.
        ctypes.CDLL(str(blas), ctypes.RTLD_GLOBAL)
        sys.path.append(str(CACHE / "mlx"))
    pytest.importorskip("mlx_lm", reason="MLX is not installed: run .ci/engines")


@contextmanager
def llama_server(log, context):
    """The URL of a real llama.cpp server with SmolLM2."""
    program, model = CACHE / "conda/bin/llama-server", CACHE / "gguf/model.gguf"
    if not (program.exists() and model.exists()):
        pytest.skip("llama.cpp is not installed: run .ci/engines")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --offline -c {context} --parallel 1 --threads 1 --cache-ram 0"
    with log.open("w") as sink:
        server = subprocess.Popen([program, "--model", model, *options.split()], stdout=sink, stderr=sink)
    try:
        deadline = time.monotonic() + 120
        while "listening" not in log.read_text(errors="replace"):
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()

"""The runtimes that .ci/engines installs outside the environment."""

import ctypes
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("PREDCOUNCIL_TEST_CACHE") or _HOME / "predcouncil-ci")

GGUF, OLLAMA = CACHE / "gguf/model.gguf", CACHE / "ollama/bin/ollama"
TEMPLATES = CACHE / "gguf/templates"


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
    program = CACHE / "conda/bin/llama-server"
    if not (program.exists() and GGUF.exists()):
        pytest.skip("llama.cpp is not installed: run .ci/engines")
    port = _free_port()
    options = f"--host 127.0.0.1 --port {port} --offline -c {context} --parallel 1 --threads 1 --cache-ram 0"
    with _serving([program, "--model", GGUF, *options.split()], log):
        yield f"http://127.0.0.1:{port}/v1"


@contextmanager
def ollama_server(home, context, modelfiles):
    """The address of a real Ollama that has these models, and keeps all its files in `home`."""
    # By default it calls its makers' service when it starts.
    assert [name for name, link in psutil.net_if_stats().items() if link.isup] == ["lo"]
    env = {
        "HOME": str(home),
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_HOST": f"127.0.0.1:{_free_port()}",
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": str(context),
    }
    try:
        with _serving([OLLAMA, "serve"], home / "log", env):
            for name, text in modelfiles.items():
                (home / "Modelfile").write_text(text)
                done = subprocess.run([OLLAMA, "create", name], cwd=home, env=env, capture_output=True)
                assert not done.returncode, done.stderr[-500:]
            yield env["OLLAMA_HOST"]
    finally:
        # It holds a copy of the weights.
        shutil.rmtree(home / "models", ignore_errors=True)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def _serving(command, log, env=None):
    with log.open("w") as sink:
        server = subprocess.Popen(command, stdout=sink, stderr=sink, env=env)
    try:
        deadline = time.monotonic() + 120
        while "listening" not in log.read_text(errors="replace").lower():
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield
    finally:
        # Ollama runs each model in a process of its own.
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(server.pid).children(recursive=True):
                child.kill()
        server.kill()
        server.wait()

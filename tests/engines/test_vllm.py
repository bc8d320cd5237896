"""vLLM's memory settings and its failures. vLLM needs CUDA, so a stand-in injects the faults."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from predcouncil.engines.base import Request
from predcouncil.engines.registry import load_engine
from predcouncil.engines.vllm_memory import loaded_bytes, memory_options
from predcouncil.errors import CrashError, MemberError
from predcouncil.schemas.council import Model
from tests.engines.tiny import SMOL

GB = 2**30
# As vLLM's processes do: an error that is survived, a worker's own, and the engine's account of the worker.
FAILING_PROCESS = """
import json, logging.config, os
logging.config.dictConfig(json.load(open(os.environ["VLLM_LOGGING_CONFIG_PATH"])))
for name, error in [
    ("vllm.platforms", ImportError("an optional kernel")),
    ("vllm.v1.executor.multiproc_executor", MemoryError("CUDA out of memory.\\nTried to allocate 2 GiB.")),
    ("vllm.v1.engine.core", Exception("See stack trace for root cause.")),
]:
    try:
        raise error
    except Exception:
        logging.getLogger(name).exception("It failed.")
"""
CAUSE = r"MemoryError: CUDA out of memory\. Tried to allocate 2 GiB"


class EngineDeadError(Exception):
    pass


def options(memory_gb, weights_gb, gpus=1, vision=False):
    model = Model(model="m", memory_gb=memory_gb, gpus=gpus)
    return memory_options(model, weights_gb * GB, 80 * GB, vision=vision)


def test_the_cache_is_what_a_members_own_weights_and_work_leave():
    assert options(13, 9)["kv_cache_memory_bytes"] == 2.5 * GB
    assert options(13, 9, vision=True)["kv_cache_memory_bytes"] == GB
    assert options(90, 50, gpus=2)["kv_cache_memory_bytes"] == 18.5 * GB
    assert options(80, 50)["kv_cache_memory_bytes"] == 24.5 * GB
    assert options(40, 9)["gpu_memory_utilization"] < 0.5
    assert "kv_cache_memory_bytes" not in options(None, 9)
    with pytest.raises(MemberError, match=r"has 10\.0 GB on each GPU, and needs 10\.5 GB"):
        options(10, 9)


@pytest.mark.parametrize(
    ("stored", "precision", "size"),
    [("bfloat16", "auto", 8), ("bfloat16", "float32", 16), ("float32", "auto", 4)],
)
def test_weights_are_counted_as_they_are_loaded(stored, precision, size):
    assert loaded_bytes(Model(model="m", precision=precision), {"dtype": stored}, 8) == size


@pytest.fixture
def load_with(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())

    def load(start):
        platform = SimpleNamespace(is_cpu=lambda: False, get_device_total_memory=lambda: 80 * GB)
        names = SimpleNamespace(
            LLM=start,
            SamplingParams=dict,
            StructuredOutputsParams=dict,
            current_platform=platform,
            EngineDeadError=EngineDeadError,
            VLLMValidationError=ValueError,
        )
        for module in ("", ".platforms", ".exceptions", ".sampling_params", ".v1.engine.exceptions"):
            monkeypatch.setitem(sys.modules, f"vllm{module}", names)
        return load_engine(SMOL.model_copy(update={"engine": "vllm", "memory_gb": 4}))

    return load


def failing(error, *, logs=True):
    def fail(*_, **__):
        if logs:
            subprocess.run([sys.executable, "-c", FAILING_PROCESS], env=os.environ, check=True)
        raise error

    return fail


def started(generate):
    return lambda *_, **__: SimpleNamespace(model_config=SimpleNamespace(max_model_len=99), generate=generate)


def test_a_failed_start_shows_its_root_cause(load_with):
    with pytest.raises(MemberError, match=f"cannot start .*: {CAUSE}"):
        load_with(failing(RuntimeError("See root cause above.")))
    with pytest.raises(MemberError, match="crashed or was killed"):
        load_with(failing(RuntimeError("See root cause above."), logs=False))
    with pytest.raises(MemberError, match="no such architecture"):
        load_with(failing(ValueError("no such architecture"), logs=False))


@pytest.mark.parametrize(("logs", "cause"), [(True, CAUSE), (False, "was killed")])
def test_a_dead_engine_is_a_crash_with_its_cause(load_with, logs, cause):
    engine = load_with(started(failing(EngineDeadError(), logs=logs)))
    with pytest.raises(CrashError, match=cause):
        engine.rate("Cats purr.", [" Do they?"], ["Yes", "No"])
    with pytest.raises(CrashError, match=cause):
        engine.generate([Request("Hi", 2)])


def test_a_model_that_answers_with_no_label_is_refused(load_with):
    def generate(prompts, params, **_):
        logprobs = {id_: SimpleNamespace(logprob=-20) for id_ in params["logprob_token_ids"]}
        output = SimpleNamespace(token_ids=[1], logprobs=[logprobs | {1: SimpleNamespace(logprob=0)}])
        return [SimpleNamespace(outputs=[output]) for _ in prompts]

    engine = load_with(started(generate))
    for prefix in "ab":
        engine.rate(prefix, ["?"], ["Yes", "No"])
    with pytest.raises(MemberError, match="im_start"):
        engine.rate("c", ["?"], ["Yes", "No"])

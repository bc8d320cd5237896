"""Every engine, and what the rest of the program needs to know about it without importing it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

from predcouncil.engines.base import Engine
from predcouncil.errors import InputError
from predcouncil.schemas.council import Model
from predcouncil.version import __version__


@dataclass(frozen=True)
class EngineSpec:
    # It has the function `load(model, *, vision) -> Engine`.
    module: str
    # What it imports, and the extra of predcouncil that installs that.
    package: str | None = None
    extra: str | None = None
    # The memory that it takes, as a multiple of the size of the weights.
    memory_factor: float = 1.3
    uses_cuda: bool = True
    # Whether it can use the CPU of a node whose GPU is too small.
    falls_back_to_cpu: bool = True
    # Whether it takes all of a GPU's memory unless the council gives `memory_gb`.
    fills_gpu: bool = False
    # The weights are another program's: nothing is downloaded, pinned or loaded here.
    is_server: bool = False


ENGINES = {
    # Weights that are stored in 16 bits double when they are loaded for a CPU.
    "transformers": EngineSpec("predcouncil.engines.transformers", "transformers", memory_factor=2),
    "mlx": EngineSpec("predcouncil.engines.mlx", "mlx_lm", extra="mlx", uses_cuda=False),
    "vllm": EngineSpec(
        "predcouncil.engines.vllm", "vllm", extra="cuda", falls_back_to_cpu=False, fills_gpu=True
    ),
    "server": EngineSpec("predcouncil.engines.server", uses_cuda=False, is_server=True),
}


def engine_of(model: Model) -> EngineSpec:
    if model.engine not in ENGINES:
        raise InputError(
            f"Model {model.model!r} has the engine {model.engine!r}. Choose from {', '.join(ENGINES)}."
        )
    return ENGINES[model.engine]


def installed_engines() -> frozenset[str]:
    return frozenset(name for name, spec in ENGINES.items() if not spec.package or find_spec(spec.package))


def load_engine(model: Model, *, vision: bool = False) -> Engine:
    engine: Engine = import_module(engine_of(model).module).load(model, vision=vision)
    return engine


@contextmanager
def importing(engine: str, install: str) -> Iterator[None]:
    """Turn a failed import into the command that installs what is missing."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"The {engine} engine cannot start ({error}). In predcouncil's folder, run: {install}"
        ) from error


def package_versions() -> dict[str, str]:
    packages = ["ray", "torch", "pymupdf", *filter(None, (engine.package for engine in ENGINES.values()))]
    return {name: version(name) for name in packages if find_spec(name)} | {"predcouncil": __version__}

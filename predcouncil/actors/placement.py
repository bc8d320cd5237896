"""Which node has the engine and the memory for a role."""

import math
import platform
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import psutil

from predcouncil.engines import hub
from predcouncil.engines.registry import ENGINES, engine_of, installed_engines
from predcouncil.schemas.council import Model

GB = 2**30
# The share of a machine's memory that its own Ray hands out.
USABLE_MEMORY = 0.8
# Python, torch and a batch's activations.
_RUNTIME_GB = 0.8


@dataclass(frozen=True)
class Needs:
    memory_gb: float
    engine: str | None = None
    # CUDA GPUs to spread over, where a node has any. Apple's GPU shares the node's memory and needs no claim.
    gpus: int = 0
    # Work that cannot use threads gets a replica for each core instead.
    single_threaded: bool = False
    # A server on loopback can be reached only from the machine that runs the job.
    head_only: bool = False


@dataclass(frozen=True)
class Node:
    id: str
    cores: int
    memory_gb: float
    engines: frozenset[str]
    gpus: int = 0
    gpu_gb: float = 0
    apple: bool = False
    is_head: bool = True
    name: str = ""

    def __str__(self) -> str:
        gpus = f", {self.gpus} × {self.gpu_gb:.0f} GB GPU" if self.gpus else ""
        return f"{self.memory_gb:.1f} GB{gpus}"


@dataclass(frozen=True)
class Claim:
    """What one actor reserves from Ray."""

    node: Node
    memory_gb: float
    gpus: float = 0


def needs_of(model: Model) -> Needs:
    engine = engine_of(model)
    if engine.is_server:
        return Needs(memory_gb=0.2, head_only=not model.allow_remote)
    memory = model.memory_gb or _RUNTIME_GB + engine.memory_factor * hub.weight_bytes(model) / GB
    return Needs(memory, model.engine, gpus=model.gpus if engine.uses_cuda else 0)


def this_machine() -> Node:
    """This machine as a node."""
    gpu_sizes = []
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
        mebibytes = subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
        gpu_sizes = [int(size) / 1024 for size in mebibytes if size.strip().isdigit()]
    return Node(
        id=platform.node(),
        name=platform.node(),
        cores=psutil.cpu_count() or 1,
        memory_gb=USABLE_MEMORY * psutil.virtual_memory().total / GB,
        engines=installed_engines(),
        gpus=len(gpu_sizes),
        gpu_gb=min(gpu_sizes, default=0),
        apple=(platform.system(), platform.machine()) == ("Darwin", "arm64"),
    )


def possible_claims(needs: Needs, nodes: Sequence[Node]) -> list[Claim]:
    """Where a role could run if nothing else did. A role that fits a GPU is never left to a CPU."""
    claims = [
        _claim(needs, node)
        for node in nodes
        if (needs.engine is None or needs.engine in node.engines) and (node.is_head or not needs.head_only)
    ]
    claims = [claim for claim in claims if claim.gpus <= needs.gpus and _fits(claim, ())]
    return [claim for claim in claims if claim.gpus] or claims


def place(needs: Needs, nodes: Sequence[Node], held: Sequence[Claim]) -> list[Claim]:
    """Where a role's first actor fits beside the job's others, starting with the node that has the fewest."""
    free = [claim for claim in possible_claims(needs, nodes) if _fits(claim, held)]
    return sorted(free, key=lambda claim: len(_beside(claim, held)))


def place_replica(needs: Needs, nodes: Sequence[Node], held: Sequence[Claim]) -> list[Claim]:
    """Where one more actor would use a node, GPU or core that is otherwise idle."""

    def is_idle(claim: Claim) -> bool:
        others = _beside(claim, held)
        if claim.gpus:
            return claim.node.gpus - sum(math.ceil(other.gpus) for other in others) >= claim.gpus
        return len(others) < (claim.node.cores if needs.single_threaded else 1)

    return list(filter(is_idle, place(needs, nodes, held)))


def misfit(needs: Needs, nodes: Sequence[Node]) -> str | None:
    """Why a role can run nowhere, if that is so."""
    if possible_claims(needs, nodes):
        return None
    able = [node for node in nodes if needs.engine is None or needs.engine in node.engines]
    if not able and needs.engine and (extra := ENGINES[needs.engine].extra):
        return (
            f"no node has the {needs.engine} engine. In the project's folder, run: pip install '.[{extra}]'"
        )
    spread = f" over {needs.gpus} GPUs" if needs.gpus > 1 else ""
    offers = "; ".join(sorted({str(node) for node in able}))
    return f"it needs {needs.memory_gb:.1f} GB{spread}, and the nodes with its engine have {offers}"


def _claim(needs: Needs, node: Node) -> Claim:
    if not (needs.gpus and node.gpus):
        return Claim(node, needs.memory_gb)
    share = math.ceil(100 * needs.memory_gb / node.gpu_gb) / 100
    # Ray hands out a fraction of one GPU, or whole ones.
    gpus = share if needs.gpus == 1 else max(needs.gpus, math.ceil(share))
    return Claim(node, min(needs.memory_gb, 2), gpus)


def _beside(claim: Claim, held: Iterable[Claim]) -> list[Claim]:
    return [other for other in held if other.node.id == claim.node.id]


def _fits(claim: Claim, held: Iterable[Claim]) -> bool:
    together = [claim, *_beside(claim, held)]
    return (
        sum(each.memory_gb for each in together) <= claim.node.memory_gb
        and round(sum(each.gpus for each in together), 2) <= claim.node.gpus
    )

"""Which node has the engine and the memory for a role."""

import math
import platform
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import psutil

GB = 2**30
# The share of a machine's memory that its own Ray hands out.
USABLE_MEMORY = 0.8

# The package that each optional engine needs, and the extra that installs it.
ENGINE_PACKAGES = {"mlx": ("mlx_lm", "mlx"), "vllm": ("vllm", "cuda")}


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

    def __str__(self) -> str:
        gpus = f", {self.gpus} × {self.gpu_gb:.0f} GB GPU" if self.gpus else ""
        return f"{self.memory_gb:.1f} GB{gpus}"


@dataclass(frozen=True)
class Claim:
    """What one actor reserves from Ray."""

    node: Node
    memory_gb: float
    gpus: float = 0


def this_machine() -> Node:
    """This machine as a node."""
    missing = {engine for engine, (package, _) in ENGINE_PACKAGES.items() if not find_spec(package)}
    gpu_sizes = []
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
        mebibytes = subprocess.run(query, capture_output=True, text=True, check=False).stdout.splitlines()
        gpu_sizes = [int(size) / 1024 for size in mebibytes if size.strip().isdigit()]
    return Node(
        id=platform.node(),
        cores=psutil.cpu_count() or 1,
        memory_gb=USABLE_MEMORY * psutil.virtual_memory().total / GB,
        engines=frozenset({"transformers", "server", *ENGINE_PACKAGES} - missing),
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


def place(needs: Needs, nodes: Sequence[Node], held: Sequence[Claim]) -> Claim | None:
    """Room for a role's first actor, on the node with the fewest actors."""
    free = [claim for claim in possible_claims(needs, nodes) if _fits(claim, held)]
    return min(free, key=lambda claim: len(_beside(claim, held)), default=None)


def place_replica(needs: Needs, nodes: Sequence[Node], held: Sequence[Claim]) -> Claim | None:
    """Room for one more actor, on a node, GPU or core that would otherwise be idle."""
    for claim in possible_claims(needs, nodes):
        others = _beside(claim, held)
        if claim.gpus:
            idle = claim.node.gpus - sum(math.ceil(other.gpus) for other in others) >= claim.gpus
        else:
            idle = len(others) < (claim.node.cores if needs.single_threaded else 1)
        if idle and _fits(claim, held):
            return claim
    return None


def misfit(needs: Needs, nodes: Sequence[Node]) -> str | None:
    """Why a role can run nowhere, if that is so."""
    if possible_claims(needs, nodes):
        return None
    able = [node for node in nodes if needs.engine is None or needs.engine in node.engines]
    if not able and needs.engine in ENGINE_PACKAGES:
        extra = ENGINE_PACKAGES[needs.engine][1]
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

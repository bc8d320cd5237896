"""Which nodes have the engine and the memory for a role."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from predcouncil.actors.hardware import GB, Node
from predcouncil.engines import hub
from predcouncil.engines.registry import ENGINES, engine_of
from predcouncil.schemas.council import Model

# Python, torch and a batch's activations.
_RUNTIME_GB = 0.8
# The main memory that an actor reserves when its model is on a GPU.
_BESIDE_A_GPU_GB = 2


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
    shares_gpu: bool = True


@dataclass(frozen=True)
class Claim:
    """What one actor reserves from Ray: a share of one GPU, or whole ones."""

    node: Node
    memory_gb: float
    gpus: float = 0
    # The numbers of the cards that it lies on.
    cards: tuple[int, ...] = ()


def needs_of(model: Model) -> Needs:
    engine = engine_of(model)
    if engine.is_server:
        return Needs(memory_gb=0.2, head_only=not model.allow_remote)
    memory = model.memory_gb or _RUNTIME_GB + engine.memory_factor * hub.weight_bytes(model) / GB
    shares_gpu = bool(model.memory_gb) or not engine.fills_gpu
    return Needs(memory, model.engine, gpus=model.gpus if engine.uses_cuda else 0, shares_gpu=shares_gpu)


def possible_claims(needs: Needs, nodes: Sequence[Node]) -> list[Claim]:
    """Where a role could run if nothing else did. A role that fits a GPU is never left to a CPU."""
    able = [
        node
        for node in nodes
        if (needs.engine is None or needs.engine in node.engines) and (node.is_head or not needs.head_only)
    ]
    on_gpus = [_gpu_claim(needs, node) for node in able if needs.gpus and node.gpus]
    # A build of such an engine for CUDA cannot turn to the CPU.
    is_tied_to_gpu = bool(needs.engine and not ENGINES[needs.engine].falls_back_to_cpu)
    on_cpus = [Claim(node, needs.memory_gb) for node in able if not (is_tied_to_gpu and node.gpus)]
    return _fitting([each for each in on_gpus if each.gpus <= needs.gpus], ()) or _fitting(on_cpus, ())


def place(needs: Needs, nodes: Sequence[Node], held: Sequence[Claim]) -> list[Claim]:
    """Where a role's first actor fits beside the job's others, starting with the node that has the fewest."""
    return _fitting(possible_claims(needs, nodes), held)


def place_replica(needs: Needs, nodes: Sequence[Node], held: Sequence[Claim]) -> list[Claim]:
    """Where one more actor would use a node, GPU or core that is otherwise idle."""
    idle = [
        # Ray would pack a share of a GPU onto a card that is already busy.
        replace(claim, gpus=math.ceil(claim.gpus))
        for claim in possible_claims(needs, nodes)
        if claim.gpus or len(_beside(claim, held)) < (claim.node.cores if needs.single_threaded else 1)
    ]
    return _fitting(idle, held)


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


def _gpu_claim(needs: Needs, node: Node) -> Claim:
    share = math.ceil(100 * needs.memory_gb / node.gpu_gb) / 100
    gpus = share if needs.gpus == 1 and needs.shares_gpu else max(needs.gpus, math.ceil(share))
    return Claim(node, min(needs.memory_gb, _BESIDE_A_GPU_GB), gpus)


def _beside(claim: Claim, held: Iterable[Claim]) -> list[Claim]:
    return [other for other in held if other.node.id == claim.node.id]


def _fitting(claims: Iterable[Claim], held: Sequence[Claim]) -> list[Claim]:
    """Those for which there is room, each with its cards."""
    found = []
    for claim in claims:
        others = _beside(claim, held)
        cards = _cards_for(claim, others)
        has_memory = sum(each.memory_gb for each in (claim, *others)) <= claim.node.usable_gb
        if has_memory and len(cards) == math.ceil(claim.gpus):
            found.append(replace(claim, cards=cards))
    return sorted(found, key=lambda claim: len(_beside(claim, held)))


def _cards_for(claim: Claim, others: Sequence[Claim]) -> tuple[int, ...]:
    """As Ray chooses them: a share must lie on one card, and takes the fullest that has room for it."""
    used = {
        card: round(sum(min(other.gpus, 1) for other in others if card in other.cards), 2)
        for card in range(claim.node.gpus)
    }
    with_room = [card for card in used if round(used[card] + min(claim.gpus, 1), 2) <= 1]
    return tuple(sorted(with_room, key=lambda card: -used[card])[: math.ceil(claim.gpus)])

"""What this machine offers to models."""

import json
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import psutil

from predcouncil.engines.registry import installed_engines

GB = 2**30
# The share of a machine's memory that its own Ray hands out.
USABLE_MEMORY = 0.8
# Ray takes all of a node's cards to be alike, so one below this share of the largest is left out.
_ALIKE = 0.75
_CUDA_CARDS = "map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))"
_METAL_SIZE = f"[torch.mps.recommended_max_memory() / {GB}] if torch.backends.mps.is_available() else []"


@dataclass(frozen=True)
class Node:
    id: str
    cores: int
    memory_gb: float
    engines: frozenset[str]
    # The memory of each CUDA card that models may use.
    cards: tuple[float, ...] = ()
    # On Apple silicon, the most memory that Metal lets its GPU hold. Past that, macOS swaps or fails.
    metal_gb: float | None = None
    is_head: bool = True
    name: str = ""

    @property
    def gpus(self) -> int:
        return len(self.cards)

    @property
    def gpu_gb(self) -> float:
        return min(self.cards, default=0)

    @property
    def apple(self) -> bool:
        return self.metal_gb is not None

    @property
    def usable_gb(self) -> float:
        return min(self.memory_gb, self.metal_gb or self.memory_gb)

    def __str__(self) -> str:
        gpus = f", {self.gpus} × {self.gpu_gb:.0f} GB GPU" if self.gpus else ""
        return f"{self.usable_gb:.1f} GB{gpus}"


def this_machine(gpus: int | None = None) -> Node:
    """This machine as a node. `gpus` is the number of cards that Ray was given, if it is running."""
    cards = _cuda_cards()
    is_apple = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    return Node(
        id=platform.node(),
        name=platform.node(),
        cores=psutil.cpu_count() or 1,
        memory_gb=USABLE_MEMORY * psutil.virtual_memory().total / GB,
        engines=installed_engines(),
        cards=tuple(sorted(cards, reverse=True)[: len(_largest(cards)) if gpus is None else gpus]),
        metal_gb=next(iter(_ask_torch(_METAL_SIZE)), None) if is_apple else None,
    )


def cuda_environment() -> dict[str, str]:
    """The setting that keeps Ray from cards much smaller than the largest, such as one for the display."""
    if len(kept := _largest(cards := _cuda_cards())) == len(cards):
        return {}
    # By UUID, since CUDA numbers the cards by speed, and vLLM takes their numbers to follow the bus.
    ids = _ask_torch(f"[str(card.uuid) for card in {_CUDA_CARDS}]")
    return {"CUDA_VISIBLE_DEVICES": ",".join(f"GPU-{ids[index]}" for index in kept)}


def has_unusable_gpu() -> bool:
    return bool(shutil.which("nvidia-smi")) and not _cuda_cards()


def _largest(cards: Sequence[float]) -> list[int]:
    return [index for index, size in enumerate(cards) if size >= _ALIKE * max(cards)]


def _cuda_cards() -> tuple[float, ...]:
    """As torch sees them: none if it was built for the CPU, and only those in CUDA_VISIBLE_DEVICES."""
    sizes = f"[card.total_memory / {GB} for card in {_CUDA_CARDS}]"
    return _ask_torch(sizes) if shutil.which("nvidia-smi") else ()


@cache
def _ask_torch(expression: str) -> tuple[Any, ...]:
    """In a process of its own, so that the coordinator holds neither torch nor a CUDA context."""
    program = f"import json, torch; print(json.dumps({expression}))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    return () if done.returncode else tuple(json.loads(done.stdout.splitlines()[-1]))

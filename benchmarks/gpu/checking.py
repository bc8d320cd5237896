"""What a check is, how it is measured in one process, and when it passes."""

import gc
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike

from predcouncil.schemas.array import Array
from tests.speech.reference import disagreement

Work = Callable[[], Mapping[str, ArrayLike]]

HEADING = (
    "| Check | Difference | Tolerance | CPU, s | GPU, s | Again, s | GPU, MB | Result |\n"
    + "| --- " * 8
    + "|"
)


@dataclass(frozen=True)
class Check:
    """`prepare` takes a folder that both processes share, and a precision. Only its work is timed."""

    name: str
    prepare: Callable[[Path, str], Work]
    tolerance: float
    # On the GPU. The CPU's is float32, since its `auto` would add rounding of its own.
    precision: str = "float32"
    # A first run also pays for loading kernels and planning for new shapes.
    runs: int = 2
    # vLLM works in processes of its own, whose GPU memory torch cannot count here.
    in_process: bool = True


@dataclass
class Measured:
    results: list[dict[str, Array]] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    # The most that the work itself held on the GPU, beyond what was loaded before it.
    gpu_bytes: int = 0
    error: str = ""


def measure(check: Check, folder: Path, *, reference: bool) -> Measured:
    measured, threads, has_gpu = Measured(), torch.get_num_threads(), torch.cuda.is_available()
    try:
        work = check.prepare(folder, "float32" if reference else check.precision)
        gc.collect()
        if has_gpu:
            torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        for _ in range(1 if reference else check.runs):
            start = time.perf_counter()
            # Arrays are in the host's memory, so the GPU has finished.
            measured.results.append({name: np.asarray(value) for name, value in work().items()})
            measured.seconds.append(time.perf_counter() - start)
        measured.gpu_bytes = torch.cuda.max_memory_allocated() - before
    except Exception as error:  # noqa: BLE001 (the other checks go on)
        traceback.print_exc()
        measured.error = f"{type(error).__name__}: {error}".splitlines()[0]
    # IM-LEPP's worker takes one thread.
    torch.set_num_threads(threads)
    return measured


def difference(found: Array, expected: Array) -> float:
    """The share of texts that differ, the relative error of a number, or the `disagreement` of arrays."""
    if found.shape != expected.shape:
        return np.inf
    if expected.dtype.kind == "U":
        return float(np.mean(found != expected))
    if not expected.ndim:
        return float(abs(found - expected) / abs(expected))
    return float(disagreement(found.astype(float), expected.astype(float)))


def judged(check: Check, cpu: Measured, gpu: Measured, *, needs_gpu: bool = True) -> tuple[str, bool]:
    """A row under `HEADING`, and whether the check passed."""
    if cpu.error or gpu.error:
        cause = f"on the CPU, {cpu.error}" if cpu.error else gpu.error
        return f"| {check.name} {'| ' * 7}FAILED: {cause} |", False
    [expected] = cpu.results
    gaps = [(difference(found[name], expected[name]), name) for found in gpu.results for name in expected]
    worst, name = max(gaps, key=lambda gap: np.nan_to_num(gap[0], nan=np.inf))
    faults = {
        f"{name} differs": not worst <= check.tolerance,
        "the GPU was not used": needs_gpu and check.in_process and not gpu.gpu_bytes,
        "the reference used the GPU": bool(cpu.gpu_bytes),
    }
    causes = ", ".join(cause for cause, holds in faults.items() if holds)
    times = [f"{each:.2f}" for each in (*cpu.seconds, *gpu.seconds)]
    figures = [f"{worst:.2g}", f"{check.tolerance:g}", *[*times, ""][:3], f"{gpu.gpu_bytes / 2**20:,.1f}"]
    return f"| {' | '.join([check.name, *figures, f'FAILED: {causes}' if causes else 'ok'])} |", not causes

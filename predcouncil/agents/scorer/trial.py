"""`doctor --run`: a member answers a few exam cases, and is timed."""

import sys
import time
from collections.abc import Sequence

import psutil

from predcouncil.agents.scorer.member import ExamConfig, MemberScorer
from predcouncil.engines.registry import engine_of
from predcouncil.schemas.calibration import MemberTrial
from predcouncil.schemas.cases import LabelledCase
from predcouncil.schemas.council import Member


class TrialRunner:
    def __init__(self, member: Member) -> None:
        start = time.perf_counter()
        self.scorer = MemberScorer(member)
        self.load_seconds = time.perf_counter() - start

    def __call__(self, config: ExamConfig, samples: Sequence[Sequence[LabelledCase]]) -> list[MemberTrial]:
        return [self._trial(config, cases) for cases in samples]

    def _trial(self, config: ExamConfig, cases: Sequence[LabelledCase]) -> MemberTrial:
        # The first answer also pays for the member's calibration and for compiling kernels.
        start = time.perf_counter()
        cells = [self.scorer.examine(cases[0], config)]
        warm = time.perf_counter()
        cells += [self.scorer.examine(case, config) for case in cases[1:]]
        seconds = (time.perf_counter() - warm) / (len(cases) - 1)
        process = psutil.Process()
        device, gpu_bytes = ("its server", 0) if engine_of(self.scorer.member).is_server else _device_in_use()
        return MemberTrial(
            cells=tuple(cells),
            start_seconds=self.load_seconds + max(0, warm - start - seconds),
            case_seconds=seconds,
            memory_gb=sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
            / 2**30,
            device=device,
            gpu_gb=gpu_bytes / 2**30 or None,
        )


def _device_in_use() -> tuple[str, int]:
    """Its name, and the bytes in use on it if it is a GPU."""
    if "mlx_lm" in sys.modules:
        mx = sys.modules["mlx.core"]
        return ("Apple's GPU", mx.get_peak_memory()) if mx.default_device() == mx.gpu else ("the CPU", 0)
    import torch

    if torch.cuda.is_available():
        # The cards' own count, since vLLM holds its model in other processes.
        cards = map(torch.cuda.mem_get_info, range(torch.cuda.device_count()))
        return torch.cuda.get_device_name(), sum(total - free for free, total in cards)
    if torch.backends.mps.is_available():
        return "Apple's GPU", torch.mps.driver_allocated_memory()
    return "the CPU", 0

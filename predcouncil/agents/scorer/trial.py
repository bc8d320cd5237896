"""`doctor --run`: a member answers a few exam cases, and is timed."""

import sys
import time
from collections.abc import Sequence

import psutil

from predcouncil.agents.scorer.member import ExamConfig, MemberScorer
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
        process, torch = psutil.Process(), sys.modules.get("torch")
        has_cuda = torch is not None and torch.cuda.is_initialized()
        return MemberTrial(
            cells=tuple(cells),
            start_seconds=self.load_seconds + max(0, warm - start - seconds),
            case_seconds=seconds,
            memory_gb=sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
            / 2**30,
            gpu_gb=torch.cuda.max_memory_reserved() / 2**30 if torch and has_cuda else None,
        )

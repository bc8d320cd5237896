"""Check and time the CUDA paths, with vLLM's if it is installed, against the same code on the CPU.

Models have random weights and are built on the spot. Nothing is downloaded. It needs the `dev` extra.
Run: python benchmarks/cuda_paths.py [--only PATTERN] [--dry-run]
"""

import argparse
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

# For the tests' model builders.
sys.path.insert(0, str(Path(__file__).parents[1]))
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_PROGRESS_BARS="1", TRANSFORMERS_VERBOSITY="error")

import torch

from benchmarks.gpu import engines, features, imlepp, learning
from benchmarks.gpu.checking import HEADING, Check, judged, measure

CHECKS = [*engines.CHECKS, *features.CHECKS, *learning.CHECKS, *imlepp.CHECKS]


def process(*, hide_gpus: bool) -> ProcessPoolExecutor:
    hidden = {"initializer": os.putenv, "initargs": ("CUDA_VISIBLE_DEVICES", "")} if hide_gpus else {}
    return ProcessPoolExecutor(1, get_context("spawn"), **hidden)


def count_failures(checks: list[Check], *, dry_run: bool) -> int:
    print(HEADING, flush=True)
    failures = 0
    with TemporaryDirectory() as folder, process(hide_gpus=True) as cpu, process(hide_gpus=dry_run) as gpu:
        for check in checks:
            # One after the other, so that neither disturbs the other's time.
            expected = cpu.submit(measure, check, Path(folder), reference=True).result()
            found = gpu.submit(measure, check, Path(folder), reference=False).result()
            row, passed = judged(check, expected, found, needs_gpu=not dry_run)
            print(row, flush=True)
            failures += not passed
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="a regular expression that the checks' names must contain")
    parser.add_argument(
        "--dry-run", action="store_true", help="let a second CPU process stand in for the GPU"
    )
    options = parser.parse_args()
    if not (checks := [check for check in CHECKS if re.search(options.only, check.name)]):
        parser.error(f"no check's name contains {options.only!r}")
    if not (options.dry_run or torch.cuda.is_available()):
        parser.error("torch finds no CUDA GPU. --dry-run tries the checks without one")
    card = "No GPU" if options.dry_run else f"{torch.cuda.get_device_name()}, CUDA {torch.version.cuda}"
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "numpy"))
    print(f"{card}; {torch.get_num_threads()} CPU threads; {libraries}\n")
    failures = count_failures(checks, dry_run=options.dry_run)
    print(f"\n{len(checks) - failures} of {len(checks)} checks passed.")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()

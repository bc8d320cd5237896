"""The time and memory that `light` takes for one paper, through the command.

Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/mapping.py DIR, where DIR is new.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

DATA = Path(os.environ["PREDCOUNCIL_TEST_DATA"])


def timed(what: str, *arguments: object) -> None:
    """Memory is the sum over all processes, with pages that they share counted once."""
    start, peak = time.perf_counter(), 0
    job = psutil.Popen([sys.executable, "-m", "predcouncil", *map(str, arguments)], stdout=subprocess.DEVNULL)
    while job.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(each.memory_full_info().pss for each in [job, *job.children(recursive=True)])
            )
        with suppress(psutil.TimeoutExpired):
            job.wait(2)
    seconds = time.perf_counter() - start
    print(f"{what}: {seconds:.1f} s, {peak / 2**30:.1f} GiB, exit {job.returncode}", flush=True)


def main(folder: Path) -> None:
    options = ["--council", "light", "--out", folder]
    timed("A new map of an unrelated paper", "map", DATA / "papers/pdf/Lu2024.pdf", *options)
    timed("Adding another", "add", DATA / "papers/pdf/SanchezVallet2013.pdf", "--out", folder)
    timed(
        "Adding 9,600 words on the topic",
        "add",
        DATA / "expert-scored/papers/Jiang&Rao2024.md",
        "--out",
        folder,
    )
    timed("The same again", "add", DATA / "expert-scored/papers/Jiang&Rao2024.md", "--out", folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

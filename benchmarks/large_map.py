"""The time and the peak memory of a large map: python benchmarks/large_map.py [STUDIES [MODELS]].

Each job runs in a process of its own, so that its imports and its peak memory count.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from interface.inputs import made_up_table

JOB = """
import resource, sys, time
from predcouncil.api.importing import import_scores
import_scores(sys.argv[1], sys.argv[2], permutations=int(sys.argv[3]))
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
print(f"{time.process_time():.1f} s CPU, {peak:.2f} GB")
"""


def run_import(name: str, table: Path, out: Path, permutations: int) -> None:
    start = time.perf_counter()
    used = subprocess.check_output([sys.executable, "-c", JOB, table, out, str(permutations)], text=True)
    print(f"{name}, {permutations:,} permutations: {time.perf_counter() - start:.1f} s, {used.strip()}")


def main(studies: int = 10_000, models: int = 10) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        table = made_up_table(Path(scratch, "table.csv"), studies, models, 0.9)
        run_import(f"{studies:,} × {models}", table, Path(scratch, "map"), 200)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

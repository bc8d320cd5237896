"""`predcouncil map` on the real PDFs with `light`: time, memory, findings, and what the VLM changes.

Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/mapping.py DIR, where DIR is new.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

PAPERS = Path(os.environ["PREDCOUNCIL_TEST_DATA"], "papers")
CELL = ["study", "model", "context", "factor"]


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
            job.wait(5)
    seconds = time.perf_counter() - start
    print(f"{what}: {seconds:.1f} s, {peak / 2**30:.1f} GiB, exit {job.returncode}", flush=True)


def describe(folder: Path) -> pd.DataFrame:
    cells = pd.read_csv(folder / "scores.csv")
    manifest = pd.read_csv(PAPERS / "manifest.csv")
    cells["group"] = cells["study"].map(dict(zip(manifest["file"].str[:-4], manifest["group"], strict=True)))
    scored = cells[cells["status"] == "scored"]
    print(pd.crosstab(cells["group"], cells["status"], normalize="index").round(3))
    print(
        scored.groupby(["group", "study"]).agg(factors=("factor", "nunique"), mean=("score", "mean")).round(2)
    )
    texts = {
        file.parent.name: [passage["text"] for passage in json.loads(file.read_text())["passages"]]
        for file in folder.glob("papers/*/paper.json")
    }
    found = sum(any(cell.quote in text for text in texts[cell.study]) for cell in scored.itertuples())
    print(f"{len(cells)} cells, {len(scored)} scored, {found} quotes found in their papers", flush=True)
    return cells.set_index(CELL)["score"]


def main(folder: Path) -> None:
    options = ["--council", "light", "--out"]
    timed("17 papers with figures", "map", PAPERS / "pdf", *options, folder / "figures")
    timed("The same again", "map", PAPERS / "pdf", *options, folder / "figures")
    with_figures = describe(folder / "figures")

    shutil.copytree(folder / "figures", folder / "plain")
    timed(
        "Scoring again without descriptions",
        "map",
        PAPERS / "pdf",
        "--no-figures",
        *options,
        folder / "plain",
    )
    plain = pd.read_csv(folder / "plain/scores.csv").set_index(CELL)["score"]
    changed = (with_figures.isna() != plain.isna()) | ((with_figures - plain).abs() > 0.05)
    print(f"The descriptions change {changed.sum()} of {len(changed)} cells")

    for study in ("Friston2017b", "Sheehan2022", "Adams2013"):
        timed(f"{study} alone", "map", PAPERS / f"pdf/{study}.pdf", "--no-figures", *options, folder / study)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

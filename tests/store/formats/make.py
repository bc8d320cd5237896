"""Make the folders that later versions must keep opening: python tests/store/formats/make.py SCRATCH

Run it once for each new format, on Linux with Tesseract, and never for an old one. format-1.tar.xz was made
by predcouncil 0.1.0 (commit 3136469). All inputs are the project's fictional papers and simulated listeners.
"""

import runpy
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd

import predcouncil
from predcouncil.store.database import FORMAT_VERSION

EXAMPLES = Path(predcouncil.__file__).parents[1] / "examples"
SWEEP = """\
recordings: recordings.tsv
models: [{name: openai-community/gpt2, layers: [8]}]
forecast: {distances: [0, 4]}
controls: [ceiling, word_rate, position]
components: 4
delays: 3
folds: 3
permutations: 20
"""
VOLUMES, TARGETS, SUBJECTS = 50, 6, 3


def run(folder, *arguments, status=0):
    assert subprocess.run([sys.executable, "-m", "predcouncil", *arguments], cwd=folder).returncode == status


def scored_map(folder):
    runpy.run_path(str(EXAMPLES / "demo/typeset.py"))["write_papers"](folder / "papers")
    (folder / "papers/damaged.pdf").write_bytes(b"%PDF-1.7 and nothing more")
    run(folder, "map", "papers", "--out", "map", "--council", "light", status=1)


def sweep(folder):
    example, rng = runpy.run_path(str(EXAMPLES / "brain/simulate.py")), np.random.default_rng(0)
    words = example["story"](rng, example["TR"] * VOLUMES)
    words.to_csv(folder / "words.tsv", sep="\t", index=False)
    heard = example["drive"](rng.standard_normal((len(words), 12)), words["onset"].to_numpy(), VOLUMES, [0])
    signal, names = example["mixed"](rng, heard, TARGETS), [f"sub-{n + 1}" for n in range(SUBJECTS)]
    for name in names:
        np.save(folder / f"{name}.npy", signal + example["slow_noise"](rng, signal.shape))
    scans = {"subject": names, "bold": [f"{name}.npy" for name in names], "tr": 2, "words": "words.tsv"}
    pd.DataFrame(scans).to_csv(folder / "recordings.tsv", sep="\t", index=False)
    (folder / "sweep.yaml").write_text(SWEEP)
    # A sweep stores whole paths. This one says nothing about the machine.
    run(folder, "brain", "/proc/self/cwd/sweep.yaml", "--out", "sweep")


def anonymous(entry):
    """Reports are left out, as each holds Plotly."""
    if Path(entry.name).name in ("report.html", ".predcouncil.lock"):
        return None
    entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", 0
    return entry


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    sweep(folder)
    scored_map(folder)
    shutil.copy(folder / "map/scores.csv", folder)
    run(folder, "import", "scores.csv", "--out", "imported")
    with tarfile.open(Path(__file__).with_name(f"format-{FORMAT_VERSION}.tar.xz"), "x:xz") as archive:
        archive.add(folder, ".", filter=anonymous)

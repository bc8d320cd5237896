"""How often each test of a brain sweep finds an effect where there is none.

    python benchmarks/null_battery.py DIR [ROUNDS]

A round has a sweep of GPT-2 and wav2vec 2.0, with the default controls and tests, for each kind of scan and
each design. A sweep's targets are those of nine independent studies, which so share the cost of its design.
It needs PREDCOUNCIL_TEST_DATA. The exit status is 1 if a test rejects more often than its 5% level allows.
"""

import os
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.stats import binom

sys.path.insert(0, str(Path(__file__).parents[1]))

from predcouncil.analysis.significance import q_values
from predcouncil.files.brain.transcripts import read_words
from tests.brain.nulls import DESIGNS, NOISES, TR, noisy_scans, null_sweep, reported
from tests.brain.studies import GPT2
from tests.in_process import run_in_process
from tests.speech.reference import RATE, WAV2VEC2, real_speech

DATA = Path(os.environ["PREDCOUNCIL_TEST_DATA"])
LEVEL, SECONDS, STUDIES = 0.05, 240, 9
# The region of each of a study's targets.
REGIONS = "aaaaabcd"
SETTINGS = {
    "models": [
        {"name": GPT2, "label": "text", "layers": [4, 8]},
        {"name": WAV2VEC2, "label": "speech", "layers": [-1, 8], "precision": "auto"},
    ],
    "forecast": {"distances": [0, 8], "grid": False},
    "contrasts": {"text less speech": ["text", "speech"]},
}


def real_scans():
    """Each set's (listener, volume, target), its TR, and the earliest volume at which a study may start."""
    pieman, alice = (
        np.load(DATA / "pieman-fmri/parcels.npz"),
        np.load(DATA / "alice-fmri/roi_timecourses.npz"),
    )
    return {
        "Pie Man": (pieman["bold"].astype(np.float32), 1.5, 0),
        # They heard these very words, so the story is shifted by at least a minute.
        "Alice": (np.concatenate([alice["bold_10mm"], alice["bold_6mm"]], axis=2), 2.0, 90),
    }


def write_stimuli(folder):
    """Gives the seconds that they last."""
    soundfile.write(folder / "speech.wav", wave := real_speech(DATA), RATE)
    alice = read_words(DATA / "alice-fmri/annotations.tsv")
    words = pd.DataFrame({"word": alice.text.words, "onset": alice.onsets})
    words[words.onset < len(wave) / RATE].to_csv(folder / "words.tsv", sep="\t", index=False)
    regions = [f"{study}{region}" for study in range(STUDIES) for region in REGIONS]
    pd.DataFrame({"region": regions}).to_csv(folder / "atlas.csv")
    return len(wave) / RATE


def drawn(rng, bold, tr, earliest):
    """One study's (scan, volume, target), from a stretch of real scans. A repeat is another listener's."""
    volumes = round(SECONDS / tr)
    start, targets = rng.integers(earliest, bold.shape[1] - volumes), rng.permutation(bold.shape[2])
    return rng.permutation(bold[:, start : start + volumes, targets[: len(REGIONS)]])


def verdicts(swept):
    """With no effect anywhere, a false discovery rate is the share of studies that discover anything."""
    for test, rows in reported(swept).groupby("test", sort=False):
        whole, regions = rows.iloc[0], rows.iloc[1:]
        # A real parcel that is constant has no p, so studies can differ in their number of regions.
        for study in (own.p.to_numpy() for _, own in regions.groupby(regions.region.str[0].to_numpy())):
            yield test, "a study's first region", study[0] < LEVEL
            yield test, "any of its regions", (q_values(study) < LEVEL).any()
        yield test, "a whole sweep", whole.p < LEVEL
        if pd.notna(whole.significant):
            yield test, "any of its targets", whole.significant > 0


def sweeps(folder, rounds):
    seconds, real = write_stimuli(folder), real_scans()
    for seed, (_, kind, design) in enumerate(product(range(rounds), [*NOISES, *real], DESIGNS)):
        rng = np.random.default_rng(seed)
        if kind in real:
            tr, scans = real[kind][1], iter(np.dstack([drawn(rng, *real[kind]) for _ in range(STUDIES)]))
        else:
            tr, scans = TR, noisy_scans(NOISES[kind], rng, (round(SECONDS / TR), STUDIES * len(REGIONS)))
        offset = rng.uniform(0, seconds - SECONDS)
        heard = {"words": "words.tsv", "audio": "speech.wav", "tr": tr, "offset": offset}
        swept = null_sweep(folder, DESIGNS[design], scans, heard, **SETTINGS)
        yield from ((kind, design, *each) for each in verdicts(swept))
        print(f"Sweep {seed + 1}: {kind}, {design}", file=sys.stderr, flush=True)


def main(folder, rounds):
    folder.mkdir(parents=True, exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        run_in_process(patch)
        found = pd.DataFrame(sweeps(folder, rounds), columns=["scans", "design", "test", "where", "rejects"])
    found.to_csv(folder / "verdicts.csv", index=False)
    counts = found.groupby(["test", "where"], sort=False).rejects.agg(["sum", "size", "mean"])
    for rates in (counts["mean"].unstack(), found.pivot_table("rejects", "scans", "design")):
        print(rates.to_string(float_format="{:.1%}".format, na_rep=""), end="\n\n")
    for where, own in counts.groupby("where", sort=False):
        mean, most = own["sum"].sum() / own["size"].sum(), own["mean"].max()
        print(
            f"In {where}, {len(own)} tests of {own['size'].max()}: {mean:.1%} on average, {most:.1%} at most"
        )
    # A test that is exactly at its level stays within this in 99 batteries of 100.
    over = counts[counts["sum"] > binom.ppf(0.99, counts["size"], LEVEL)]
    print(f"Over their level: {list(over.index) or 'none'}")
    return len(over) > 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1))

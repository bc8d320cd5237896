"""How often each test of a brain sweep finds an effect where there is none.

    python benchmarks/null_battery.py DIR [ROUNDS]

Each study is a whole sweep of GPT-2 and wav2vec 2.0 with the default controls and tests. A round has one for
each kind of scan and each design. It needs PREDCOUNCIL_TEST_DATA. The exit status is 1 if a test rejects
more often than its 5% level allows. DIR keeps the models' features, and each study's verdicts.
"""

import os
import sys
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import soundfile
from scipy.stats import binom

sys.path.insert(0, str(Path(__file__).parents[1]))

from predcouncil.actors.coordinator import Coordinator
from predcouncil.agents.encoder.words import read_words
from tests.brain.nulls import DESIGNS, NOISES, TR, noisy_scans, null_sweep, reported
from tests.brain.studies import GPT2, run_here
from tests.speech.reference import RATE, WAV2VEC2, real_speech

DATA = Path(os.environ["PREDCOUNCIL_TEST_DATA"])
LEVEL, SECONDS, TARGETS, REGIONS = 0.05, 300, 12, 4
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
        "Alice": (np.concatenate([alice["bold_10mm"], alice["bold_6mm"]], axis=2), 2.0, 60),
    }


def write_stimuli(folder):
    """Gives the seconds that they last."""
    soundfile.write(folder / "speech.wav", wave := real_speech(DATA), RATE)
    alice = read_words(DATA / "alice-fmri/annotations.tsv")
    words = pd.DataFrame({"word": alice.text.words, "onset": alice.onsets})
    words[words.onset < len(wave) / RATE].to_csv(folder / "words.tsv", sep="\t", index=False)
    pd.DataFrame({"region": [f"r{n * REGIONS // TARGETS}" for n in range(TARGETS)]}).to_csv(
        folder / "atlas.csv"
    )
    return len(wave) / RATE


def drawn(rng, bold, tr, earliest):
    """A stretch of some listeners' scans. A second hearing is another listener's."""
    volumes = round(SECONDS / tr)
    start, targets = rng.integers(earliest, bold.shape[1] - volumes), rng.permutation(bold.shape[2])[:TARGETS]
    return iter(rng.permutation(bold[:, start : start + volumes, targets]))


def verdicts(swept):
    """With no effect anywhere, a false discovery rate is the share of studies that discover anything."""
    for test, rows in reported(swept).groupby("test", sort=False):
        whole = rows[rows.region == "all"].iloc[0]
        yield test, "over all targets", whole.p < LEVEL
        yield test, "in any region", (rows.q < LEVEL).any()
        if pd.notna(whole.significant):
            yield test, "at any target", whole.significant > 0


def studies(folder, rounds):
    seconds, real = write_stimuli(folder), real_scans()
    for seed, (_, kind, design) in enumerate(product(range(rounds), [*NOISES, *real], DESIGNS)):
        rng = np.random.default_rng(seed)
        if kind in real:
            tr, scans = real[kind][1], drawn(rng, *real[kind])
        else:
            tr, scans = TR, noisy_scans(NOISES[kind], rng, (round(SECONDS / TR), TARGETS))
        heard = {
            "words": "words.tsv",
            "audio": "speech.wav",
            "tr": tr,
            "offset": rng.uniform(0, seconds - SECONDS),
        }
        swept = null_sweep(folder, DESIGNS[design], scans, heard, **SETTINGS)
        yield from ((seed, kind, design, *each) for each in verdicts(swept))
        print(f"Study {seed + 1}: {kind}, {design}", file=sys.stderr, flush=True)


def main(folder, rounds):
    folder.mkdir(parents=True, exist_ok=True)
    with patch.object(Coordinator, "run", lambda *given: list(run_here(*given))):
        found = pd.DataFrame(
            studies(folder, rounds), columns=["study", "scans", "design", "test", "where", "rejects"]
        )
    found.to_csv(folder / "verdicts.csv", index=False)
    counts = found.groupby(["test", "where"], sort=False).rejects.agg(["sum", "size", "mean"])
    for rates in (counts["mean"].unstack(), found.pivot_table("rejects", "scans", "design")):
        print(rates.to_string(float_format="{:.1%}".format, na_rep=""), end="\n\n")
    # A test that is exactly at its level stays within this in 99 batteries of 100.
    over = counts[counts["sum"] > binom.ppf(0.99, counts["size"], LEVEL)]
    print(
        f"{found.study.nunique()} studies and {len(counts)} tests, which reject in"
        f" {found.rejects.mean():.1%} on average and {counts['mean'].max():.1%} at most."
        f" Over their level: {list(over.index) or 'none'}."
    )
    return len(over) > 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 10))

"""Small simulated studies, written as users would have them."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import yaml

from predcouncil.actors.work import Observer

GPT2 = "openai-community/gpt2"
example = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "examples/brain/simulate.py")))
TR = example.TR


class Notices(Observer):
    def __init__(self):
        self.heard = []

    def notice(self, message):
        self.heard.append(message)


def write_story(path, volumes, seed=0):
    words = example.story(np.random.default_rng(seed), TR * volumes)
    words.to_csv(path, sep="\t", index=False)
    return words


def following_words(words, volumes, targets, rng, gain=1.0):
    """(volume, target) that follows the word rate two volumes later."""
    rate = np.bincount((words.onset // TR).astype(int), minlength=volumes)
    late = np.roll(rate - rate.mean(), 2) / rate.std()
    return gain * late[:, None] + rng.standard_normal((volumes, targets))


def write_sweep(folder, model, rows=None, layers=(2,), **settings):
    if rows is not None:
        pd.DataFrame(rows).to_csv(folder / "recordings.tsv", sep="\t", index=False)
        settings["recordings"] = "recordings.tsv"
    models = [{"name": str(model), "label": "lm", "layers": list(layers)}]
    (folder / "sweep.yaml").write_text(yaml.safe_dump({"models": models, "permutations": 0} | settings))
    return folder / "sweep.yaml"


def array_study(folder, subjects, volumes=80, targets=4):
    """The rows of a recordings table, whose scans are arrays."""
    rng, words = np.random.default_rng(0), write_story(folder / "words.tsv", volumes)
    rows = []
    for number in range(subjects):
        np.save(folder / f"s{number}.npy", following_words(words, volumes, targets, rng))
        row = {"subject": f"s{number}", "story": "tale", "bold": f"s{number}.npy", "tr": TR, "offset": 0}
        rows.append(row | {"words": "words.tsv"})
    return rows

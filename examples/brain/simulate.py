"""Ten simulated listeners, whose brains follow GPT-2 and forecast at known distances and depths.

    python examples/brain/simulate.py out/simulated
    predcouncil brain out/simulated/sweep.yaml --out out/brain

Only GPT-2's weights are downloaded. The story is drawn from a small grammar. The forecasts are far louder
than any in a real brain, so that a small study recovers them.
"""

import shutil
import sys
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from nilearn.datasets import load_mni152_brain_mask
from nilearn.glm.first_level import glover_hrf
from scipy.signal import lfilter
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from predcouncil.agents.encoder.language import LanguageModel
from predcouncil.files.brain.transcripts import read_words
from predcouncil.schemas.sweep import SweepModel

TR, VOLUMES, SUBJECTS, WIDTH, PRESENT_LAYER = 2.0, 800, 10, 7, 8
# Each region's centre in MNI millimetres, and the layer and distance of the window that it forecasts.
REGIONS = {
    "auditory (no forecast)": ((52, -18, 4), None),
    "temporal (layer 0, 4 words)": ((48, -62, 4), (0, 4)),
    "parietal (layer 8, 8 words)": ((40, -54, 42), (8, 8)),
    "frontal (layer 12, 12 words)": ((40, 28, 22), (12, 12)),
}
GRAMMAR = {
    "who": "the baker|a sailor|my aunt|the judge|two children|her neighbour|an old dog|the pilot|nobody|we",
    "did": "found|painted|sold|dropped|repaired|forgot|borrowed|buried|counted|admired|carried|burned",
    "what": "a ladder|the letters|some apples|his violin|the map|a red coat|their boat|three candles|a key",
    "where": "by the river|in the attic|after dinner|on Monday|at the market|in the storm|again|in secret",
    "then": "and then|because|although|while|but|so|until|before",
}
SENTENCES = [
    "who did what where",
    "where who did what",
    "who did what then who did what where",
    "who did what",
]


def story(rng, seconds):
    """A table of words, spoken at about 2.5 a second with pauses between sentences."""
    rows, now = [], 2.0
    while now < seconds - 16:
        phrases = [rng.choice(GRAMMAR[slot].split("|")) for slot in rng.choice(SENTENCES).split()]
        sentence = " ".join(phrases) + "."
        for word in (sentence[0].upper() + sentence[1:]).split():
            length = rng.uniform(0.15, 0.5)
            rows.append((word, round(now, 3), round(now + length, 3)))
            now += length
        now += rng.uniform(0.1, 1.2)
    return pd.DataFrame(rows, columns=["word", "onset", "offset"])


def drive(activations, onsets, volumes, steps):
    """Ten BOLD time courses that follow the words at these `steps` from the one being heard."""
    words, reach = len(activations), max(map(abs, steps))
    padded = np.pad(activations, ((reach, reach), (0, 0)))
    window = np.hstack([padded[reach + step :][:words] for step in steps])
    heard = (onsets // TR == np.arange(volumes)[:, None]).astype(np.float32)
    components = PCA(10, random_state=0).fit_transform(scale((heard @ window).astype(float)))
    return scale(lfilter(glover_hrf(TR, oversampling=1), 1, components, axis=0))


def forecast_steps(distance):
    return range(distance - WIDTH + 1, distance + 1)


def mixed(rng, sources, targets):
    return scale(sources @ rng.standard_normal((sources.shape[1], targets)))


def slow_noise(rng, shape):
    return scale(lfilter([1], [1, -0.4], rng.standard_normal(shape), axis=0))


def simulate(folder):
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    story(rng, TR * VOLUMES).to_csv(folder / "words.tsv", sep="\t", index=False)
    transcript = read_words(folder / "words.tsv")
    model = SweepModel(name="openai-community/gpt2")
    layers = LanguageModel(model, model.weights).activations(transcript.text, range(13))

    mask = load_mni152_brain_mask(resolution=10)
    inside = mask.get_fdata() > 0
    places = nibabel.affines.apply_affine(mask.affine, np.argwhere(inside))
    places[:, 0] = np.abs(places[:, 0])
    labels, signal = np.zeros(len(places), np.int16), np.zeros((VOLUMES, len(places)))
    present = drive(layers[PRESENT_LAYER], transcript.onsets, VOLUMES, [0])
    for label, (centre, forecast) in enumerate(REGIONS.values(), start=1):
        near = np.linalg.norm(places - centre, axis=1) < 20
        labels[near], signal[:, near] = label, 0.5 * mixed(rng, present, near.sum())
        if forecast:
            future = drive(layers[forecast[0]], transcript.onsets, VOLUMES, forecast_steps(forecast[1]))
            signal[:, near] += 1.5 * mixed(rng, future, near.sum())

    def save(values, name):
        grid = np.zeros((*inside.shape, *values.shape[1:]), values.dtype)
        grid[inside] = values
        image = nibabel.Nifti1Image(grid, mask.affine)
        image.header.set_zooms((*mask.header.get_zooms(), TR)[: grid.ndim])
        image.to_filename(folder / name)

    names = [f"sub-{number:02}" for number in range(1, SUBJECTS + 1)]
    for name in names:
        save((100 + signal + slow_noise(rng, signal.shape)).T.astype(np.float32), f"{name}.nii.gz")
    save(labels, "atlas.nii.gz")
    save(np.ones_like(labels), "mask.nii.gz")
    atlas = pd.DataFrame(enumerate(REGIONS, start=1), columns=["index", "name"])
    atlas.to_csv(folder / "atlas.tsv", sep="\t", index=False)
    scans = {"subject": names, "story": "story", "bold": [f"{name}.nii.gz" for name in names], "tr": TR}
    pd.DataFrame(scans | {"words": "words.tsv"}).to_csv(folder / "recordings.tsv", sep="\t", index=False)
    return shutil.copy(Path(__file__).with_name("sweep.yaml"), folder)


if __name__ == "__main__":
    print(simulate(Path(sys.argv[1] if sys.argv[1:] else "out/simulated")))

"""Studies whose scans have nothing to do with the story, for the null battery and its quick version."""

import numpy as np
import pandas as pd
import yaml
from scipy.signal import butter, sosfiltfilt

from predcouncil import brain_sweep
from tests.brain.reference import slow_noise

TR = 1.5
# Each subject's hearings, as the share of the longest scan that they last.
DESIGNS = {
    "one subject": [[1]],
    "eight subjects": [[1]] * 8,
    "three who heard it twice": [[1, 1]] * 3,
    "six with scans of two lengths": [[1], [0.75]] * 3,
}


def white(rng, shape):
    return rng.standard_normal(shape)


def autoregressive(rng, shape):
    return slow_noise(rng, shape, 0.8)


def band_passed(rng, shape):
    return sosfiltfilt(butter(3, [0.01, 0.12], "band", fs=1 / TR, output="sos"), white(rng, shape), axis=0)


def high_passed(rng, shape):
    """Without fMRIPrep's cosines, which take out periods over 128 s."""
    volumes, noise = shape[0], autoregressive(rng, shape)
    cosines = np.cos(
        np.pi * np.outer(np.arange(volumes) + 0.5, np.arange(1 + 2 * volumes * TR // 128)) / volumes
    )
    return noise - cosines @ np.linalg.lstsq(cosines, noise)[0]


NOISES = {"white": white, "AR(0.8)": autoregressive, "band-passed": band_passed, "high-passed": high_passed}


def noisy_scans(noise, rng, shape):
    """Without end. In every other target they have a third in common, as if they followed another story."""
    shared = np.sqrt(0.5) * noise(rng, shape) * (np.arange(shape[1]) % 2)
    while True:
        yield shared + noise(rng, shape)


def null_sweep(folder, design, scans, heard, **settings):
    """`scans` gives (volume, target) for each hearing, and `heard` holds the cells that all rows share."""
    rows = []
    for subject, hearings in enumerate(design):
        for share in hearings:
            scan = next(scans)
            np.save(folder / f"{len(rows)}.npy", scan[: round(share * len(scan))])
            rows.append({"subject": f"s{subject}", "bold": f"{len(rows)}.npy"} | heard)
    pd.DataFrame(rows).to_csv(folder / "recordings.csv", index=False)
    sweep = {"recordings": "recordings.csv", "atlas": "atlas.csv", "partial_stories": True} | settings
    (folder / "sweep.yaml").write_text(yaml.safe_dump(sweep))
    swept = brain_sweep(folder / "sweep.yaml", folder / "out")
    assert not swept.failures, swept.failures
    return swept


def reported(swept):
    """Every row of the tables that has a p, with the name of its `test`."""
    parts = [
        (swept.group, ["analysis", "model", "layer", "distance"]),
        (swept.best.assign(analysis="best"), ["analysis", "kind", "model"]),
        (
            swept.permutations.query("subject == 's0'").assign(analysis="a subject alone"),
            ["analysis", "model"],
        ),
    ]
    named = [
        table.assign(test=[" ".join(map(str, row.dropna())) for _, row in table[names].iterrows()])
        for table, names in parts
        if len(table)
    ]
    return pd.concat(named).dropna(subset="p")

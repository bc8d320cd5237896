"""The brain score beside scikit-learn and himalaya, in CPU seconds on one thread.

    python benchmarks/brain_score.py [fit] [sweep] [memory] [paper]

scikit-learn gets float32 or float64, whichever it runs faster. Agreement is with its float64. All take the
paper's folds, with no gap, and no test against chance is timed.
"""

import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from himalaya.kernel_ridge import KernelRidgeCV
from himalaya.ridge import RidgeCV
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).parents[1]))

from predcouncil.agents.encoder.fitter import Fit, FitDesign, FitInputs, RidgeFitter
from predcouncil.agents.encoder.scoring import brain_score
from predcouncil.analysis.folds import Fold
from predcouncil.files.brain.timeline import forecast_window
from predcouncil.schemas.sweep import Block, Condition
from tests.brain.reference import ALPHAS, problem, reference_score

# volumes, features, components, delays, targets
SHAPES = {
    "one fit (240 regressors)": (1040, 40, None, 6, 20_000),
    "small": (362, 768, 20, 5, 6),
    "wide (1,536 regressors)": (300, 768, None, 2, 2_000),
}
VERTICES = 81_924


def timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def himalaya(train_x, train_y, test_x, splits):
    """It has no leave-one-out. By default it searches over five inner splits, and one is its cheapest."""
    split = list(KFold(5).split(train_x))[-splits:]
    kind = KernelRidgeCV if train_x.shape[1] > len(train_x) else RidgeCV
    model = kind(alphas=ALPHAS, cv=split, fit_intercept=True, solver_params={"n_targets_batch": 2000})
    return model.fit(train_x, train_y).predict(test_x)


def compare(name, ours, peer):
    """`peer(dtype, **solver)` gives the same scores as `ours()`."""
    seconds, r = timed(ours)
    double, reference = timed(lambda: peer(np.float64))
    peers = {"scikit-learn": min(double, timed(partial(peer, np.float32))[0])}
    for label, splits in (("himalaya", 5), ("himalaya with one split", 1)):
        peers[label], _ = timed(partial(peer, np.float32, solver=partial(himalaya, splits=splits)))
    times = ", ".join(f"{label} {each:.2f} s ({each / seconds:.1f}×)" for label, each in peers.items())
    print(
        f"{name}: ours {seconds:.2f} s, {times}; {np.mean(abs(r - reference) < 1e-3):.2%} within 1e-3",
        flush=True,
    )


def fit():
    for name, (volumes, features, components, delays, targets) in SHAPES.items():
        x, y = problem(np.random.default_rng(0), volumes, features, targets, delays)
        compare_fit(name, x.astype(np.float32), y.astype(np.float32), delays, components)


def compare_fit(name, x, y, delays, components):
    compare(
        name,
        lambda: brain_score(x, y, delays=delays, components=components, gap=0, device="cpu"),
        lambda dtype, **how: reference_score([x.astype(dtype)], y.astype(dtype), delays, components, **how),
    )


def shared_story(volumes, subjects, targets, distances):
    """What a worker is sent: one layer of a story of 3.8 words a volume, and its listeners."""
    rng = np.random.default_rng(0)
    words = problem(rng, int(3.8 * volumes), 768, 1, 1)[0].astype(np.float32)
    folds, no_shifts = [Fold(*each) for each in KFold(5).split(range(volumes))], np.empty((0, volumes), int)
    design = FitDesign([(np.sort(rng.integers(volumes, size=len(words))), volumes)], 6, 20, folds, no_shifts)
    present = Block(variant="trained")
    windows = [Block(variant="trained", distance=distance, width=7) for distance in distances]
    conditions = [Condition(analysis="", blocks=(present, *extra)) for extra in [(), *zip(windows)]]
    responses = {each: rng.standard_normal((volumes, targets), np.float32) for each in range(subjects)}
    blocks = [present, *windows]
    material = FitInputs(design, {b: repr(b) for b in blocks}, dict.fromkeys(blocks, (words,)), responses)
    return material, [Fit(condition, subject) for condition in conditions for subject in responses]


def sweep():
    """A brain score and a forecast for 12 listeners with 1,000 parcels each."""
    material, fits = shared_story(362, 12, 1000, [8])
    [(volume, volumes)] = material.design.runs
    rows = {
        block: forecast_window(words, volume, volumes, block.distance or 0, block.width)
        for block, [words] in material.features.items()
    }

    def peer(responses):
        return lambda dtype, **how: np.concatenate(
            [
                reference_score([rows[b].astype(dtype) for b in condition.blocks], y.astype(dtype), 6, **how)
                for condition in dict.fromkeys(each.condition for each in fits)
                for y in responses
            ]
        )

    def ours():
        return np.concatenate([result["r"] for result in RidgeFitter()(material, fits)])

    compare("sweep, peers subject by subject", ours, peer(material.responses.values()))
    compare(
        "sweep, peers given all subjects at once", ours, peer([np.hstack(list(material.responses.values()))])
    )


def memory():
    script = (
        "import numpy as np; from predcouncil import brain_score; rng = np.random.default_rng(0);"
        f"x, y = (rng.standard_normal((1040, n), np.float32) for n in (40, {VERTICES}));"
        "import torch; torch.set_num_threads(1); brain_score(x, y, delays=6, components=None, device='cpu')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{VERTICES:,} targets: peak {peak / 2**30:.2f} GiB, with Python, torch and the responses")


def paper():
    """304 subjects of 1,040 volumes: 13 layers, 3 controls, 41 distances three ways, and 12 more depths."""
    targets, subjects, scores, forecasts = 8000, 304, 13 + 3, 3 * 41 + 12
    material, fits = shared_story(1040, 1, targets, [8])
    fitter, hours = RidgeFitter(), 0
    for each, count in zip(fits, (scores, forecasts), strict=True):
        first, again = (timed(lambda each=each: fitter(material, [each]))[0] for _ in range(2))
        # At worst no two subjects heard the same stories, and nothing is shared.
        seconds = first - again + again * VERTICES / targets
        hours += subjects * count * seconds / 3600
        print(f"{len(each.condition.blocks)} block(s): {seconds:.1f} s for a subject's {VERTICES:,} vertices")
    print(f"The paper's {subjects * (scores + forecasts):,} fits: {hours:.0f} core hours, features apart")


if __name__ == "__main__":
    torch.set_num_threads(1)
    parts = {"memory": memory, "fit": fit, "sweep": sweep, "paper": paper}
    with threadpool_limits(1):
        brain_score(*problem(np.random.default_rng(0), 50, 4, 4, 1), delays=1, device="cpu")
        for part in sys.argv[1:] or parts:
            parts[part]()

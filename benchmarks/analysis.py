"""Import, analysis and report: the published table, a small sparse map, and 3,000 studies × 10 models.

The peer is the notebook that a researcher would write: pandas for the shuffles, Khachiyan's algorithm for the
ellipsoid and statsmodels for the mixed model. Run with PREDCOUNCIL_TEST_DATA set, and Chromium on PATH.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from interface.baselines import notebook_ac
from interface.inputs import made_up_table
from large_map import run_import
from playwright.sync_api import sync_playwright
from statsmodels.regression.mixed_linear_model import MixedLM

from predcouncil.analysis.literature.consistency import grand_ac
from predcouncil.analysis.literature.effects import mixed_effect
from predcouncil.analysis.literature.ellipsoid import enclosing_ellipsoid
from predcouncil.analysis.literature.scores import score_array
from predcouncil.analysis.literature.shuffles import shuffle_test
from predcouncil.store.database import open_store
from predcouncil.store.literature import load_literature

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


def time_page(folder: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page()

        def step(name: str, act: Callable[[], object], shows: str) -> None:
            start = time.perf_counter()
            act()
            page.wait_for_selector(shows, timeout=120_000)
            print(f"  {name}: {time.perf_counter() - start:.2f} s")

        print(f"  report.html: {(folder / 'report.html').stat().st_size / 1e6:.1f} MB")
        step("open and draw everything", lambda: page.goto((folder / "report.html").as_uri()), "[data-drawn]")
        step("search", lambda: page.fill("#table-studies input", "Study2999"), "button:text-is('Study2999')")
        step("open a study's evidence", lambda: page.click("#table-studies .link"), "dialog .evidence")
        page.keyboard.press("Escape")
        step(
            "redraw the map", lambda: page.select_option("#figure-map [aria-label=z]", "none"), ".space rect"
        )


def khachiyan_volume(points: np.ndarray, tolerance: float = 1e-4) -> float:
    lifted, weights = np.column_stack([points, np.ones(len(points))]), np.full(len(points), 1 / len(points))
    while True:
        leverage = np.einsum("pd,pd->p", lifted @ np.linalg.inv((lifted.T * weights) @ lifted), lifted)
        if leverage.max() <= 4 * (1 + tolerance):
            covariance = np.cov(points.T, aweights=weights, bias=True)
            return float(4 / 3 * np.pi * np.sqrt(np.linalg.det((leverage.max() - 1) * covariance)))
        step = (leverage.max() - 4) / (4 * (leverage.max() - 1))
        weights *= 1 - step
        weights[leverage.argmax()] += step


def statsmodels_effect(differences: np.ndarray) -> float:
    frame = pd.DataFrame(differences).stack().dropna().rename_axis(["study", "member"]).reset_index(name="y")
    effects = {"study": "0 + C(study)", "member": "0 + C(member)"}
    model = MixedLM.from_formula(
        "y ~ 1", frame, groups=np.zeros(len(frame)), re_formula="0", vc_formula=effects
    )
    return float(model.fit().fe_params.iloc[0])


def compare(name: str, peer: Callable[[], object], ours: Callable[[], object]) -> None:
    results = []
    for side in (peer, ours):
        start = time.process_time()
        value = side()
        results.append(f"{value:.7f} in {1000 * (time.process_time() - start):.1f} ms")
    print(f"  {name}: notebook {results[0]}, ours {results[1]}")


def against_the_notebook(folder: Path) -> None:
    with open_store(folder) as store:
        literature = load_literature(store)
    scores, rng = score_array(literature), np.random.default_rng(0)
    cells = literature.cells[literature.cells.groupby(["study", "model"])["score"].transform("count") > 0]
    points, differences = scores.positions[:, 1], np.diff(scores.means[..., 1])[..., 0]
    compare("AC", lambda: notebook_ac(cells), lambda: grand_ac(scores.means))
    compare(
        "100 full shuffles",
        lambda: np.mean(
            [notebook_ac(cells.assign(score=rng.permutation(cells["score"]))) for _ in range(100)]
        ),
        lambda: shuffle_test(scores, "full", 100, 0).mean,
    )
    compare("GO ellipsoid", lambda: khachiyan_volume(points), lambda: enclosing_ellipsoid(points).volume)
    compare(
        "H2 mixed effect", lambda: statsmodels_effect(differences), lambda: mixed_effect(differences).value
    )


def main() -> None:
    published = Path(os.environ["PREDCOUNCIL_TEST_DATA"]) / "published-scores" / "hpc_table_final.csv"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run_import("The published table", published, folder / "published", 10_000)
        against_the_notebook(folder / "published")
        run_import("17 × 3, sparse", made_up_table(folder / "small.csv", 17, 3, 0.15), folder / "small", 1000)
        run_import("3,000 × 10", made_up_table(folder / "large.csv", 3000, 10, 0.9), folder / "large", 200)
        time_page(folder / "large")
        run_import("The same from its scores.csv", folder / "large" / "scores.csv", folder / "again", 200)


if __name__ == "__main__":
    main()

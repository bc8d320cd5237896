"""The report of `bounce`: each predictor's samples just before a collision that has two outcomes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from predcouncil.report.imlepp.animations import tracking_animation
from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults, exceeds
from predcouncil.report.imlepp.plots import bars
from predcouncil.report.sheet import Plot, Section

# Each predictor's label, condition and array.
PREDICTORS = {
    "learned": ("learned energy", "full", "learned"),
    "glancing": ("learned, others seldom seen", "glancing", "learned"),
    "hub_cut": ("learned, hub cut", "hub cut", "learned"),
    "linear": ("linear-Gaussian", "full", "linear"),
    "linear_told": ("linear-Gaussian, collisions only", "full", "linear_told"),
}
PLACES = ("clockwise", "anticlockwise", "between")
# A move counts for a place if it ends this near, in units of the ball's speed. No two discs overlap.
NEAR = 0.3


def report(results: TrialResults) -> ExperimentReport:
    world = results.trials["world"][0]
    ahead, aside = np.cos(world["swerve"]), np.sin(world["swerve"])
    places = np.array([[ahead, aside], [ahead, -aside], [ahead, 0]])
    moves = {
        name: [trial[array].reshape(-1, 2) for trial in results.trials[condition]]
        for name, (_, condition, array) in PREDICTORS.items()
    }
    shares = {name: np.array([_shares(each, places) for each in seeds]) for name, seeds in moves.items()}
    real = {name: each[:, :2].sum(1) for name, each in shares.items()}
    rarer = {name: each[:, :2].min(1) for name, each in shares.items()}
    measures = {f"{name}_on_a_real_future": values for name, values in real.items()}
    for name in ("learned", "linear_told"):
        measures |= {f"{name}_{place}": values for place, values in zip(PLACES, shares[name].T, strict=True)}
    measures["learned_clockwise_of_both"] = shares["learned"][:, 0] / np.where(
        real["learned"] > 0, real["learned"], np.nan
    )
    measures["collisions"] = np.array([len(trial["learned"]) for trial in results.trials["full"]])
    on_real = "the share of samples on a real future"
    told = "A linear-Gaussian predictor with the same inputs, fitted to collisions alone."
    cut = "An energy of the same size, trained and run without the hub."
    predictions = [
        exceeds(
            "The learned energy keeps both futures: it samples even the rarer one more often than the point"
            " between them.",
            "Its samples between the two futures, where the ball never goes.",
            "the share of samples on the rarer future",
            rarer["learned"],
            shares["learned"][:, 2],
        ),
        exceeds(
            "A linear-Gaussian predictor averages the two futures: it samples between the futures more than"
            " on the rarer.",
            "Its samples on the rarer future.",
            "the share of samples between the futures",
            shares["linear_told"][:, 2],
            rarer["linear_told"],
        ),
        exceeds(
            "The learned energy predicts the rebound better.",
            told,
            on_real,
            real["learned"],
            real["linear_told"],
        ),
        exceeds(
            "The hub lets a ball's pipeline predict a collision.",
            cut,
            on_real,
            real["learned"],
            real["hub_cut"],
        ),
        exceeds(
            "The hub helps even while the other ball is unattended.",
            cut,
            on_real,
            real["glancing"],
            real["hub_cut"],
        ),
    ]
    labelled = {PREDICTORS[name][0]: values for name, values in shares.items()}
    futures = Section(
        "Two futures",
        [
            f"A ball rebounds {np.degrees(world['swerve']):.0f}° to one side of the line of contact,"
            f" clockwise {world['clockwise']:.0%} of the time. Nothing in the picture says which. Each"
            " predictor is asked for the next move in the frame before a collision, in videos that it has"
            " not seen. The linear one is fitted twice: to all frames, and to collisions alone, which gives"
            " it the advantage of knowing that a collision is due. Where the other balls are seldom seen,"
            f" they are attended in one frame of {world['glance']}.",
            bars(
                "Where the samples fall",
                PLACES,
                labelled,
                "Share of samples",
                f"Within {NEAR} of the ball's speed.",
            ),
            _scatter({name: moves[name][0] for name in ("hub_cut", "linear_told", "learned")}, places[:2]),
            tracking_animation(
                "A collision without attention",
                results.trials["film"][0],
                "Attention stops before the balls meet.",
            ),
        ],
    )
    return ExperimentReport("Collisions with two futures", predictions, measures, [futures])


def _shares(moves: NDArray[Any], places: NDArray[Any]) -> NDArray[Any]:
    return np.asarray((np.linalg.norm(moves[:, None] - places, axis=-1) < NEAR).mean(0))


def _scatter(moves: dict[str, NDArray[Any]], futures: NDArray[Any]) -> Plot:
    def dots(name: str, points: NDArray[Any], **marker: Any) -> dict[str, Any]:
        x, y = points[:: max(1, len(points) // 400)].astype(float).round(3).T
        return {"name": name, "mode": "markers", "x": x, "y": y, "marker": marker}

    traces = [dots(PREDICTORS[name][0], each, size=4, opacity=0.6) for name, each in moves.items()]
    return Plot(
        "Sampled moves",
        [*traces, dots("the real futures", futures, size=14, symbol="circle-open", color="black")],
        "Away from the other ball",
        "Sideways (clockwise is positive)",
        "The first seed, in units of the ball's speed.",
        {"xaxis": {"range": [-1.6, 1.6]}, "yaxis": {"range": [-1.6, 1.6]}},
    )

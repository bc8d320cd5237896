"""The report of `trajectory`."""

from typing import Any

import numpy as np
import pandas as pd

from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults, falls_below
from predcouncil.report.imlepp.plots import bars
from predcouncil.report.imlepp.regressions import GAIN_COLUMNS, GAIN_NOTE, HumanResponse
from predcouncil.report.sheet import Plot, Section
from predcouncil.report.tables import Table

# Each residual's condition and its name there.
_RESIDUALS = {
    "diffusion residual": ("diffusion", "residual"),
    "diffusion energy": ("diffusion", "energy"),
    "extrapolation": ("linear", "extrapolation"),
    "reduced extrapolation": ("linear", "reduced_extrapolation"),
    "learned linear": ("linear", "learned_linear"),
    "no history": ("linear", "no_history"),
}


def report(results: TrialResults) -> ExperimentReport:
    words = results.trials["words"][0]
    time, surprisal = HumanResponse(words, "reading_time"), results.stacked("linear", "surprisal")
    residuals = {name: results.stacked(*place) for name, place in _RESIDUALS.items()}
    gains = {name: time.gains(values, beyond=surprisal) for name, values in residuals.items()}
    ours, rows = gains["diffusion residual"], time.rows
    errors = {"diffusion": results.stacked("diffusion", "mean_error")[:, rows].mean(1)}
    for name in ("learned linear", "no history", "reduced extrapolation"):
        errors[name] = np.full(len(results.seeds), residuals[name][0, rows].mean())
    correlations = {
        name: np.corrcoef(surprisal[0, rows], each.mean(0)[rows])[0, 1] for name, each in residuals.items()
    }
    columns: dict[str, Any] = {"Residual": "text", **GAIN_COLUMNS, "r with surprisal": "signed"}
    table = Table(
        "Gains", columns, [(name, *each.cells, correlations[name]) for name, each in gains.items()], GAIN_NOTE
    )
    advantage = "its advantage in held-out R² (points)"
    return ExperimentReport(
        title="Does a learned trajectory explain reading time?",
        predictions=[
            falls_below(
                "The diffusion predictor learns where the states go.",
                "The mean state, whatever came before.",
                "its mean prediction's error on held-out stories",
                errors["diffusion"],
                errors["no history"],
            ),
            time.explained(
                "Its residual predicts reading time.",
                "The transformer's surprisal, length, frequency and place.",
                ours,
            ),
            time.explained(
                "Its residual predicts reading time better than that of linear extrapolation.",
                "The error of a line through the last three states.",
                ours.less(gains["extrapolation"]),
                advantage,
            ),
            time.explained(
                "Its residual predicts reading time better than that of a learned linear predictor.",
                "Ridge regression from the same three states.",
                ours.less(gains["learned linear"]),
                advantage,
            ),
        ],
        measures={
            **{f"gain_from_{name.replace(' ', '_')}": each.points for name, each in gains.items()},
            "gain_from_surprisal": time.gains(surprisal).points,
            **{f"state_error_{name.replace(' ', '_')}": each for name, each in errors.items()},
        },
        sections=[Section("Residuals and reading time", [_method(results), *_plots(gains, errors), table])],
        tables={
            "trajectory-words.csv": pd.DataFrame(
                {name: words[name] for name in ("word", "story", "zone", "usable", "reading_time")}
                | {"surprisal": surprisal[0]}
                | {name.replace(" ", "_"): each.mean(0) for name, each in residuals.items()}
            )
        },
    )


def _method(results: TrialResults) -> str:
    settings = results.settings
    return (
        f"States are layer {settings['layer']} of {settings['model']} at each word's last token, on Natural"
        " Stories. Extrapolation uses all their dimensions; the others use the first"
        f" {settings['predictor']['components']} principal components. Learned predictors never see the text"
        " that they predict. The diffusion residual is the mean distance to sampled predictions, and the"
        " energy is that of the actual state. Each residual, of the word and the one before, is added to a"
        " regression that already has surprisal, length and frequency."
    )


def _plots(gains: dict[str, Any], errors: dict[str, Any]) -> list[Plot]:
    points = np.column_stack(np.broadcast_arrays(*(each.points for each in gains.values())))
    distances = np.column_stack(list(errors.values()))
    return [
        bars("What each residual adds", list(gains), {"gain": points}, "Gain in held-out R² (points)"),
        bars("How well each predicts the next state", list(errors), {"error": distances}, "Mean distance"),
    ]

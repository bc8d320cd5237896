"""The report of `necker`: the distribution and order of dwell times, Kramers' law, and a biased prior."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from predcouncil.analysis.imlepp.dwell import (
    DwellStatistics,
    dwell_statistics,
    dwells,
    kramers_slope,
    relative,
    switch_rate,
)
from predcouncil.analysis.seeds import over_seeds
from predcouncil.report.imlepp.animations import reversing_cube
from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults, exceeds, falls_below
from predcouncil.report.imlepp.plots import curves
from predcouncil.report.sheet import Plot, Section
from predcouncil.report.tables import Table
from predcouncil.schemas.imlepp import Prediction

CONDITIONS = {
    "symmetric": "warm starts",
    "biased": "warm starts, biased prior",
    "cold": "cold starts",
    "adapting": "warm starts and adaptation",
}
# The time to cross the barrier lifts any shape a little above an exponential's 1, so the rule asks for more.
PEAKED = 1.5
KRAMERS_TOLERANCE = 0.15

Measures = Mapping[str, NDArray[Any]]


def report(results: TrialResults) -> ExperimentReport:
    model = {name: [dwells(trial["lean"]) for trial in results.trials[name]] for name in CONDITIONS}
    people = {
        name: [table for _, table in pd.DataFrame(dict(trials[0])).groupby("observer")]
        for name, trials in results.trials.items()
        if name.startswith("people")
    }
    shapes = {
        name: np.array([dwell_statistics(table) for table in tables])
        for name, tables in (model | people).items()
    }
    temperatures = results.trials["temperatures"][0]["temperatures"]
    rates = np.array(
        [
            [switch_rate(lean).mean() for lean in trial.swapaxes(0, 1)]
            for trial in results.stacked("temperatures", "lean")
        ]
    )
    measures = {
        f"{name}_{field}": shapes[name][:, column]
        for name in model
        for column, field in enumerate(DwellStatistics._fields)
    }
    measures |= {
        f"{name}_mean_dwell": np.array([each["duration"].mean() for each in model[name]]) for name in model
    }
    measures |= _landscape_measures(results, model, temperatures, rates)
    rows = [
        table.assign(condition=name, seed=seed, state=np.where(table["state"] > 0, "above", "below"))
        for name, tables in model.items()
        for seed, table in zip(results.seeds, tables, strict=True)
    ]
    table = pd.concat(rows).rename(columns={"block": "chain"})
    summaries = {
        name: {
            field: over_seeds(values)._asdict()
            for field, values in zip(DwellStatistics._fields, shapes[name].T, strict=True)
        }
        for name in people
    }
    return ExperimentReport(
        title="The Necker cube",
        predictions=_predictions(measures),
        measures=measures,
        sections=[
            _landscapes(results),
            _durations(model | people, shapes),
            _kramers(temperatures, rates, measures),
        ],
        tables={"dwell_times.csv": table[["condition", "state", "duration", "seed", "chain"]]},
        extra={"people": {name.removeprefix("people, "): each for name, each in summaries.items()}},
        cautions=[]
        if people
        else ["No human data is shown. Give --data a folder that holds bistable/nc.csv."],
    )


def _landscape_measures(
    results: TrialResults,
    model: Mapping[str, list[pd.DataFrame]],
    temperatures: NDArray[Any],
    rates: NDArray[Any],
) -> Measures:
    places, measures = results.trials["symmetric"][0]["places"], dict[str, NDArray[Any]]()
    below, above = np.abs(places + 1).argmin(), np.abs(places - 1).argmin()
    for name in ("symmetric", "biased"):
        energies = results.stacked(name, "energies")
        means = np.array(
            [table.groupby("state")["duration"].mean().reindex([-1, 1]) for table in model[name]]
        )
        measures |= {
            f"{name}_log_dwell_ratio": np.log(means[:, 1] / means[:, 0]),
            f"{name}_depth_gap": energies[:, below] - energies[:, above],
        }
    energies = results.stacked("symmetric", "energies")
    barrier = energies[:, below:above].max(1) - energies[:, [below, above]].mean(1)
    slope = np.array([kramers_slope(temperatures, each) for each in rates])
    return measures | {
        "barrier": barrier,
        "kramers_slope": slope,
        "kramers_error": np.abs(slope / barrier - 1),
    }


def _predictions(measures: Measures) -> list[Prediction]:
    def of_shape(claim: str, name: str) -> Prediction:
        values = measures[f"{name}_gamma_shape"]
        return exceeds(claim, "An exponential, whose shape is 1.", "the gamma shape", values, PEAKED, ".2f")

    def of_order(claim: str, name: str) -> Prediction:
        values, cold = (measures[f"{each}_serial_correlation"] for each in (name, "cold"))
        return exceeds(claim, "Cold starts, which have no memory.", "the lag-1 correlation", values, cold)

    return [
        exceeds(
            "Warm starts make a percept last.",
            "Cold starts: each cycle is sampled afresh.",
            "the mean dwell in cycles",
            measures["symmetric_mean_dwell"],
            measures["cold_mean_dwell"],
            ".1f",
        ),
        of_shape("Warm starts give gamma-distributed dwell times, with a mode away from zero.", "symmetric"),
        of_order("Warm starts make consecutive dwell times correlate.", "symmetric"),
        falls_below(
            "The switching rate follows Kramers' law, exp(−ΔE / T).",
            "The barrier ΔE, read off the learned energy.",
            "the slope's relative error",
            measures["kramers_error"],
            KRAMERS_TOLERANCE,
        ),
        exceeds(
            "Having seen more cubes from above makes that percept last longer.",
            "An observer who has seen both views equally often.",
            "the log of the ratio of dwell times",
            measures["biased_log_dwell_ratio"],
            measures["symmetric_log_dwell_ratio"],
            ".2f",
        ),
        of_shape("Adaptation, which the paper does not have, gives a mode away from zero.", "adapting"),
        of_order(
            "Adaptation, which the paper does not have, makes consecutive dwell times correlate.", "adapting"
        ),
    ]


def _landscapes(results: TrialResults) -> Section:
    first = results.trials["symmetric"][0]
    energies = {name: results.stacked(name, "energies")[:, ::2] for name in ("symmetric", "biased")}
    lean = first["lean"][:800, 0]
    return Section(
        "Two wells from one drawing",
        [
            "The energy learned to predict the depths of a cube's edges from its drawing. Nothing told it"
            f" that a drawing has two readings. The biased observer saw {results.settings['from_above']:.0%}"
            " of its cubes from above.",
            curves(
                "The learned energy",
                first["places"][::2],
                energies,
                "From below (−1) to from above (1)",
                "Energy (nats)",
            ),
            reversing_cube(first["edges"], first["depths"], lean[::8]),
            Plot(
                "The same chain over time",
                [{"y": lean.round(2), "mode": "lines", "line": {"width": 1}}],
                "Cycle",
                "From below (−1) to from above (1)",
            ),
        ],
    )


def _durations(groups: Mapping[str, list[pd.DataFrame]], shapes: Measures) -> Section:
    edges = np.linspace(0, 4, 17)
    middles = (edges[1:] + edges[:-1]) / 2
    densities = {
        CONDITIONS.get(name, name): [
            np.histogram(relative(table), edges)[0] / max(len(table), 1) / edges[1] for table in groups[name]
        ]
        for name in ("symmetric", "adapting", "people, Necker cube")
        if name in groups
    }
    densities["exponential"] = [np.diff(-np.exp(-edges)) / edges[1]]
    headings = ("Gamma shape", "Coefficient of variation", "Gamma over exponential", "Lag-1 correlation")
    rows = [
        [CONDITIONS.get(name, name), sum(map(len, tables)), *(_briefly(column) for column in shapes[name].T)]
        for name, tables in groups.items()
    ]
    return Section(
        "Dwell times",
        [
            "A sampling chain loses all trace of how it entered a well long before noise carries it out, so"
            " escape from a fixed landscape is close to memoryless, warm start or not. Adaptation slowly"
            " raises the energy of the current percept, which makes a switch likelier the longer a percept"
            " has lasted. Its strength is a setting that was not fitted to people. Cold starts give a"
            " geometric distribution over whole cycles, which has no dwell below 1: the gamma shape fitted"
            " to it does not mean a mode away from the shortest dwell.",
            curves(
                "Distribution of dwell times", middles, densities, "Duration over its state's mean", "Density"
            ),
            Table(
                "Shape and order of dwell times",
                {"Observer": "text", "Dwells": "count", **dict.fromkeys(headings, "text")},
                rows,
                "Means with 95% intervals, over seeds for the model and over observers for people. Gamma"
                " over exponential is the gain in log-likelihood, in nats for each dwell. People's"
                " correlation includes any drift between blocks. Human data: bistablehistory, by Alexander"
                " Pastukhov.",
            ),
        ],
    )


def _briefly(values: NDArray[Any]) -> str:
    return over_seeds(values).describe(".2f").replace("95% interval ", "")


def _kramers(temperatures: NDArray[Any], rates: NDArray[Any], measures: Measures) -> Section:
    measured = np.log(np.where(rates > 0, rates, np.nan))
    inverse_temperatures = 1 / temperatures
    law = measured.mean(1, keepdims=True) - measures["barrier"][:, None] * (
        inverse_temperatures - inverse_temperatures.mean()
    )
    return Section(
        "Kramers' law",
        [
            f"The slope is {over_seeds(measures['kramers_slope']).describe('.2f')}, and the learned barrier"
            f" is {over_seeds(measures['barrier']).describe('.2f')} nats. For the biased observer the wells"
            f" differ in depth by {over_seeds(measures['biased_depth_gap']).describe('.2f')} nats, and the"
            " log of the ratio of dwell times is"
            f" {over_seeds(measures['biased_log_dwell_ratio']).describe('.2f')}.",
            curves(
                "Switching rate against temperature",
                inverse_temperatures,
                {"measured": measured, "slope −ΔE": law},
                "1 / temperature",
                "Log of switches per cycle",
                "The law gives the line's slope. Its height is fitted.",
            ),
        ],
    )

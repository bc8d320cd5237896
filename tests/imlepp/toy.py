"""A tiny experiment and its report, in which a fault can be injected."""

import numpy as np
import pandas as pd

from predcouncil.agents.imlepp.tasks import Task, given
from predcouncil.errors import UnitError
from predcouncil.report.imlepp.outcome import ExperimentReport, exceeds
from predcouncil.schemas.record import Record

SEEDS = 3


class ToySettings(Record):
    shift: float = 5
    bad_seed: int | None = None
    bad_training: bool = False


def train(text, fails):
    if fails:
        raise UnitError("it diverged")
    return {"letters": len(text)}


def trial(model, seed, shift, fails):
    if fails:
        raise UnitError("a chain was lost")
    return {"score": model["letters"] + shift + np.random.default_rng([seed, int(shift)]).normal(scale=0.1)}


def plan(run):
    found, settings = run.data.find("novels"), run.settings
    model = Task("model", train, (found / "a.txt").read_text() if found else "", settings.bad_training)
    return {
        "full": [Task("full", trial, model, s, settings.shift, s == settings.bad_seed) for s in run.seeds],
        "control": [Task("control", trial, model, s, 0, False) for s in run.seeds],
        "human": [given("human", score=[1, 2])],
    }


def report(results):
    full, control = results.stacked("full", "score"), results.stacked("control", "score")
    prediction = exceeds("A shift helps.", "No shift.", "the score", full, control)
    return ExperimentReport(
        "Toy", [prediction], {"control": control}, [], {"toy.csv": pd.DataFrame({"full": full})}
    )

"""Render an experiment's outcome as a page and as entries of results.json, and an overview of several."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

import numpy as np
import yaml

from predcouncil.analysis.seeds import over_seeds
from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults
from predcouncil.report.sheet import ReportPage, Section, plain, render_sheet
from predcouncil.report.tables import Table
from predcouncil.schemas.imlepp import Prediction, Verdicts
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.wording import counted, listing

# Holds a folder for each experiment.
EXPERIMENTS = "experiments"


def finding(prediction: Prediction) -> str:
    return f"{prediction.verdict}: {prediction.claim} {prediction.evidence}"


def summarise(outcome: ExperimentReport) -> dict[str, Any]:
    measures = {
        name: {**over_seeds(values)._asdict(), "values": np.asarray(values, dtype=float)}
        for name, values in outcome.measures.items()
    }
    predictions = [each.model_dump() for each in outcome.predictions]
    return dict(plain({"predictions": predictions, "measures": measures, **outcome.extra}))


def render_overview(experiments: Mapping[str, Verdicts], unread: Sequence[str]) -> str:
    """Every experiment of a folder, with what did not hold first."""
    named = [(name, each) for name, found in experiments.items() for each in found.predictions]
    named.sort(key=lambda entry: (False, None, True).index(entry[1].held))
    tally = Counter(each.verdict.lower() for _, each in named)
    sheet = ReportPage(
        kind="IM-LEPP experiments",
        title=listing(list(experiments)),
        subtitle=f"Predictions: {listing([f'{count} {verdict}' for verdict, count in tally.items()])}.",
        findings=[f"{name}. {finding(each)}" for name, each in named],
        sections=[
            Section(
                f"{name}, {counted(len(found.seeds), 'seed')}",
                [_verdicts(found.predictions)],
                more=f"{EXPERIMENTS}/{quote(name)}/{REPORT_FILE}",
            )
            for name, found in experiments.items()
        ],
        cautions=[
            *unread,
            *(f"{name}: {caution}" for name, found in experiments.items() for caution in found.cautions),
        ],
    )
    return render_sheet(sheet)


def _verdicts(predictions: Sequence[Prediction]) -> Table:
    return Table(
        "Predictions and their controls",
        dict.fromkeys(("Prediction", "Control", "Rule", "Verdict"), "text"),
        [(each.claim, each.control, each.rule, each.verdict) for each in predictions],
    )


def render_outcome(
    experiment: str, results: TrialResults, outcome: ExperimentReport, cautions: Sequence[str]
) -> str:
    verdicts = _verdicts(outcome.predictions)
    spreads = {name: over_seeds(values) for name, values in outcome.measures.items()}
    measures = Table(
        "Measures over seeds",
        {"Measure": "text", "Mean": "small", "From": "small", "To": "small", "Seeds": "count"},
        [
            (name.replace("_", " "), each.mean, each.low, each.high, each.seeds)
            for name, each in spreads.items()
        ],
        "From and To bound Student's 95% interval of the mean. results.json has each seed's value.",
    )
    sheet = ReportPage(
        kind="IM-LEPP experiment",
        title=outcome.title,
        subtitle=f"{experiment}, {counted(len(results.seeds), 'seed')}. Error bars are 95% intervals.",
        findings=[finding(each) for each in outcome.predictions],
        sections=[Section("Predictions", [verdicts]), *outcome.sections, Section("Measures", [measures])],
        cautions=cautions,
        settings=yaml.safe_dump({"seeds": list(results.seeds), **results.settings}, sort_keys=False),
    )
    return render_sheet(sheet)

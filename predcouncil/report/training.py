"""The learning curves of a training run, and their report page."""

from collections.abc import Sequence

import pandas as pd
import yaml

from predcouncil.report.sheet import Plot, ReportPage, Section
from predcouncil.report.tables import Table
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.space import SAMPLE_RATE
from predcouncil.schemas.training import Amount, Ctc, LongRange, Measures, Progress, Training, TrainingRun
from predcouncil.wording import counted

# Each measure's name, unit and meaning.
_MEASURES = {
    "language": ("language loss", "nats per token", "Cross-entropy of the next token."),
    "high_level": (
        "high-level loss",
        "nats per word",
        "The loss in picking the distant word's activations from among the negatives. The negatives come"
        " from a queue in training, and from the other held-out passages in evaluation, so the two curves"
        " are not comparable.",
    ),
    "contrastive": (
        "contrastive loss",
        "nats per masked frame",
        "The loss in picking a masked frame's code from among the negatives. Negatives with the same code"
        " do not count, so a low loss is only meaningful if the perplexity is high.",
    ),
    "diversity": (
        "diversity loss",
        "share of the codes",
        "How far the codes are from being used equally often.",
    ),
    "perplexity": (
        "codebook perplexity",
        "codes",
        "The effective number of codes in use in a batch, summed over codebooks. It is computed from soft"
        " choices in training, and from hard choices on held-out data.",
    ),
    "ctc": (
        "CTC loss",
        "nats per label",
        "The negative log-probability of the transcript, summed over all of its alignments.",
    ),
    "error_rate": (
        "label error rate",
        "edits per label",
        "The edit distance between the greedy decoding and the transcript.",
    ),
    "chance": ("chance", "nats", "The held-out loss of a random guess among the same candidates."),
}
_CHANCE = "chance"
_GUESSED = ("high_level", "contrastive")
_SPLITS = {"held_out": "held out", "training": "training"}
# Under so many codes in use, the contrastive task has become trivial.
_FEWEST_CODES = 8


def curves_of(progress: Progress) -> pd.DataFrame:
    rows = [
        (point.step, split, measure, value)
        for point in progress.points
        for split in _SPLITS
        for measure, value in getattr(point, split).items()
    ]
    return pd.DataFrame(rows, columns=["step", "split", "measure", "value"])


def training_sheet(
    title: str, settings: Training, run: TrainingRun, progress: Progress, failures: Sequence[Failure]
) -> ReportPage:
    curves, points = curves_of(progress), progress.points
    first, last = (points[0].held_out, points[-1].held_out) if points else ({}, {})
    shown = [name for name in first if name != _CHANCE]
    findings = [_change(name, first, last) for name in shown] if len(points) > 1 else []
    cautions = [*run.cautions, *(f"Failed: {each}" for each in failures)]
    if last.get("perplexity", _FEWEST_CODES) < _FEWEST_CODES:
        cautions.append(
            "The codebooks have collapsed, so a low contrastive loss means nothing."
            " Lower `learning_rate`, or raise `diversity_weight`."
        )
    table = Table(
        "Held-out measures",
        {"Step": "count", **{_MEASURES[name][0]: "fixed" for name in first}},
        [[point.step, *point.held_out.values()] for point in points],
    )
    return ReportPage(
        kind="Training",
        title=title,
        subtitle=f"{_aim(settings)} Step {progress.step:,} of {settings.steps:,}.",
        findings=findings,
        sections=[
            Section("Curves", [*(_plot(curves, name) for name in shown), table]),
            Section("Data", [_data(settings, run)]),
        ],
        cautions=cautions,
        settings=yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False, allow_unicode=True),
    )


def _change(measure: str, first: Measures, last: Measures) -> str:
    before, after = first[measure], last[measure]
    verb = "fell" if after < before else "rose" if after > before else "went"
    chance = f" Chance is {last[_CHANCE]:.3f}." if measure in _GUESSED else ""
    return f"The held-out {_MEASURES[measure][0]} {verb} from {before:.3f} to {after:.3f}.{chance}"


def _plot(curves: pd.DataFrame, measure: str) -> Plot:
    name, unit, meaning = _MEASURES[measure]
    traces = [
        {"x": rows.step.tolist(), "y": rows.value.tolist(), "name": _SPLITS[split], "mode": "lines+markers"}
        for split, rows in curves[curves.measure == measure].groupby("split")
    ]
    if measure in _GUESSED:
        rows = curves[curves.measure == _CHANCE]
        style = {"mode": "lines", "line": {"dash": "dot", "color": "grey"}}
        traces.append({"x": rows.step.tolist(), "y": rows.value.tolist(), "name": "chance, held out"} | style)
    return Plot(name[0].upper() + name[1:], traces, "step", unit, meaning, {"showlegend": True})


def _aim(settings: Training) -> str:
    if isinstance(settings, LongRange):
        return (
            f"{settings.model} from layer {settings.first_trained_layer} up, forecasting layer"
            f" {settings.layer} at {settings.distance} {settings.distance_in}, with α = {settings.alpha:g}."
        )
    loss = f"CTC on {settings.labels}" if isinstance(settings, Ctc) else "the contrastive and diversity loss"
    return f"wav2vec 2.0 from {settings.model or 'random weights'}, with {loss}."


def _data(settings: Training, run: TrainingRun) -> str:
    def size(amount: Amount) -> str:
        text = isinstance(settings, LongRange)
        values = f"{amount.values:,} tokens" if text else f"{amount.values / SAMPLE_RATE:,.0f} s of sound"
        return f"{amount.examples:,} examples ({values}) from {counted(amount.files, 'file')}"

    epochs = settings.steps * settings.batch_size * settings.accumulate / run.training.examples
    return (
        f"There are {size(run.training)} to train on, and the whole run is {epochs:,.2f} passes over them."
        f" The held-out set, which is evaluated at each point of the curves, has {size(run.held_out)}."
    )

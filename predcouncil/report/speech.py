"""The report pages for probes, ABX discrimination, and the comparison with human listeners."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from predcouncil.report.frames import Headings, frame_table, rows_of
from predcouncil.report.sheet import Plot, ReportPage, Section
from predcouncil.schemas.speech import LISTENERS, MEL, SpeechSettings
from predcouncil.wording import LEVEL, counted, decimal, listing, p_value

_COLUMNS: Headings = {
    "model": ("Model", "text"),
    "weights": ("Weights", "text"),
    "layer": ("Layer", "count"),
    "mode": ("Speakers", "text"),
    "probe": ("Probe", "text"),
    "error": ("Error", "fixed"),
    "r": ("r", "fixed"),
    "sem": ("SEM", "fixed"),
    "p": ("p, against 0", "p"),
    "p_untrained": ("p, against untrained", "p"),
    "p_log_mel": ("p, against log-mel", "p"),
    "accuracy": ("Accuracy", "fixed"),
    "native": ("Native", "fixed"),
    "non_native": ("Non-native", "fixed"),
    "log_likelihood": ("Log-likelihood", "signed"),
    "gain": ("Gain", "signed"),
    "slope": ("Slope", "fixed"),
    "spearman": ("Spearman", "fixed"),
    "p_behind_best": ("p, behind the best", "p"),
}
_LAYERS = "Layer k is transformer block k, 0 is the blocks' input, and the convolutions count back from −1."
_ABX = (
    "A and B are different sounds from one speaker, and X is another token of A, from the same speaker or"
    " from another. A triplet is an error if X lies nearer to B, so chance is 0.5. The distance between two"
    " sounds is the least sum of the angles between their frames, found by dynamic time warping and divided"
    " by the longer sound's number of frames."
)
_PROBES = (
    "Activations are averaged within each tenth of a second, phone, word or sentence. Ridge regression then"
    " predicts its log-mel spectrum, phone, word embedding, part of speech or sentence embedding. No speaker"
    " and no sentence is in both the training and the test rows of a fold. So the probes of phones and words"
    " ask whether these are recognised in a new voice and a new sentence. The score is Pearson's r, averaged"
    " over targets and folds. A best layer is named only if a t-test across folds, corrected for the number"
    " of layers, puts one above 0."
)
_LINK = (
    "For each triplet a model gives δ = d(B, X) − d(A, X), and is right if that is positive. A probit"
    " regression predicts each answer from δ, the listener, the triplet's language, the order of A and B, and"
    " the trial's number. The gain is the log-likelihood that δ adds, and the slope is for one standard"
    " deviation of δ. Spearman's correlation is over phone contrasts, between the mean δ and the listeners'"
    " accuracy."
)


def abx_sheet(
    title: str, counts: tuple[int, int, int], tables: Mapping[str, pd.DataFrame], settings: SpeechSettings
) -> ReportPage:
    errors, best = tables["abx"], tables["abx_best"]
    plots = [
        _curves(f"{mode.capitalize()} speakers", own, "error", "ABX error", "speakers")
        for mode, own in errors.groupby("mode")
    ]
    chosen = (
        "Each speaker is scored on the layer that is best for the other speakers. p is from a Wilcoxon test"
        " across speakers, and needs six or more."
    )
    parts = [
        frame_table("Best layers", best, chosen, _COLUMNS),
        frame_table("Every layer", errors, "", _COLUMNS),
    ]
    sections = [Section("Errors", [*plots, *parts]), Section("Methods", [_ABX, _LAYERS])]
    subtitle = " · ".join(map(counted, counts, ["clip", "label", "speaker"]))
    return ReportPage(
        "ABX discrimination",
        title,
        subtitle,
        list(_abx_findings(errors, best)),
        sections,
        (),
        _json(settings),
    )


def _abx_findings(errors: pd.DataFrame, best: pd.DataFrame) -> Iterator[str]:
    # With one speaker there are no others to choose a layer.
    lowest = errors.sort_values("error").drop_duplicates(["model", "weights", "mode"]).sort_index()
    for mode, own in (lowest.reindex(columns=best.columns) if best.empty else best).groupby("mode"):
        for row in _leading(own).itertuples():
            tests = {"untrained": row.p_untrained, MEL.weights: row.p_log_mel}
            comparisons = [
                f"{each.error:.1%} for {_short(each)}"
                + ("" if pd.isna(p := tests[each.weights]) else f" ({p_value(p)})")
                for each in _controls(own, row).itertuples()
            ]
            against = f", against {listing(comparisons)}" if comparisons else ""
            yield f"{mode.capitalize()} speakers, {_name(row)} errs on {row.error:.1%}{against}."


def probe_sheet(
    title: str,
    counts: tuple[int, int],
    scores: pd.DataFrame,
    cautions: Sequence[str],
    settings: SpeechSettings,
) -> ReportPage:
    findings, plots = [], []
    for probe, own in scores.groupby("probe", sort=False):
        heading = probe.replace("_", " ").capitalize()
        plots.append(_curves(heading, own, "r", "Held-out r", "folds"))
        best = own.sort_values("r", ascending=False).drop_duplicates(["model", "weights"]).sort_index()
        for row in _leading(best).itertuples():
            comparisons = [
                f"{decimal(each.r, 'z.2f')} for {_short(each)}" for each in _controls(best, row).itertuples()
            ]
            against = f", against {listing(comparisons)}" if comparisons else ""
            layers, r = rows_of(own, model=row.model, weights=row.weights), decimal(row.r, "z.2f")
            # Bonferroni's correction, since the best of many layers is above 0 by chance alone.
            if layers.p.min() * len(layers) < LEVEL:
                findings.append(f"{heading}: best in {_name(row)}, at r = {r}{against}.")
            else:
                model = _label(row.model, row.weights)
                findings.append(f"{heading}: no layer of {model} is shown to beat chance (r up to {r}).")
    reduced = (
        f"Each layer is first reduced to {settings.components} principal components of the training rows."
    )
    sections = [
        Section("Probes", [*plots, frame_table("Every layer", scores, "", _COLUMNS)]),
        Section("Methods", [_PROBES, *([reduced] if settings.components else []), _LAYERS]),
    ]
    subtitle = " · ".join(map(counted, counts, ["clip", "speaker"]))
    return ReportPage("Speech probes", title, subtitle, findings, sections, cautions, _json(settings))


def link_sheet(
    title: str,
    counts: tuple[int, int, int],
    table: pd.DataFrame,
    advantage: tuple[float, float],
    cautions: Sequence[str],
    settings: SpeechSettings | None,
) -> ReportPage:
    people, models = table.iloc[0], table.iloc[1:]
    findings = [f"The {LISTENERS} are right on {people.accuracy:.1%} of the trials."]
    if pd.notna(advantage[0]):
        test = "" if pd.isna(advantage[1]) else f" ({p_value(advantage[1])})"
        points = decimal(100 * advantage[0], "+z.1f")
        findings.append(
            f"Their accuracy in their own language minus that in other languages: {points} points{test}."
        )
    plots = []
    if len(models):
        best = models.sort_values("gain", ascending=False).drop_duplicates(["model", "weights"])
        findings += [
            f"{_name(row)} is right on {row.accuracy:.1%}. Its δ adds {row.gain:,.1f} to the"
            f" log-likelihood of their answers{', though with the wrong sign' if row.slope < 0 else ''}."
            for row in best.itertuples()
        ]
        bars = {"type": "bar", "x": [_name(row) for row in best.itertuples()], "y": best.gain.to_numpy()}
        plots.append(Plot("Fit to the listeners' answers", [bars], y="Gain in log-likelihood"))
        if models.layer.notna().any():
            plots.append(
                _curves("By layer", models[models.weights != "given"], "gain", "Gain in log-likelihood")
            )
    note = "Native trials are in the listener's own language. p is a Wilcoxon test across listeners."
    sections = [
        Section("Models", [*plots, frame_table("Accuracy and fit", table, note, _COLUMNS)]),
        Section("Methods", [_LINK]),
    ]
    subtitle = " · ".join(map(counted, counts, ["trial", "listener", "contrast"]))
    return ReportPage("Models and listeners", title, subtitle, findings, sections, cautions, _json(settings))


def _leading(best: pd.DataFrame) -> pd.DataFrame:
    """The models that were asked for, without their controls."""
    return best[best.model != MEL.model].drop_duplicates("model")


def _controls(best: pd.DataFrame, row: Any) -> pd.DataFrame:
    twin = rows_of(best, model=row.model, weights="untrained") if row.weights == "trained" else best[:0]
    return pd.concat([twin, rows_of(best, model=MEL.model)])


def _label(model: str, weights: str) -> str:
    return "log-mel" if model == MEL.model else f"{model}, untrained" if weights == "untrained" else model


def _name(row: Any) -> str:
    label = _label(row.model, row.weights)
    return label if pd.isna(row.layer) else f"layer {decimal(row.layer, 'd')} of {label}"


def _short(row: Any) -> str:
    return "log-mel" if row.model == MEL.model else "the best untrained layer"


def _curves(title: str, table: pd.DataFrame, column: str, y: str, over: str = "") -> Plot:
    """A line along the layers of each set of weights. Log-mel has none, and lies flat."""
    layers, traces = table.layer.dropna(), []
    for (model, weights), own in table.groupby(["model", "weights"], sort=False):
        flat = model == MEL.model
        trace: dict[str, Any] = {
            "name": _label(model, weights),
            "x": [int(layers.min()), int(layers.max())]
            if flat and len(layers)
            else own.layer.fillna(0).tolist(),
            "y": own[column].tolist() * (2 if flat else 1),
            "mode": "lines" if flat and layers.nunique() > 1 else "lines+markers",
            "line": {"dash": "dash" if flat else "dot" if weights == "untrained" else "solid"},
        }
        whiskers = {"array": own["sem"].tolist(), "thickness": 1, "width": 2} if over and not flat else {}
        traces.append(trace | {"error_y": whiskers})
    caption = f"Whiskers are the standard error across {over}." if over else ""
    return Plot(
        title,
        traces,
        "Layer",
        y,
        caption,
        {"showlegend": True, "yaxis": {"rangemode": "tozero"}, "xaxis": {"zeroline": False}},
    )


def _json(settings: SpeechSettings | None) -> str:
    return settings.model_dump_json(indent=1, exclude_none=True) if settings else ""

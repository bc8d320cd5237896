"""A sweep's results in sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from predcouncil.report.frames import rows_of
from predcouncil.report.wording import decimal, listing, p_value
from predcouncil.schemas.sweep import (
    BRAIN_SCORE,
    CEILING,
    CEILING_SHARE,
    CONTRAST,
    SPECIFICITIES,
    Sweep,
    SweepModel,
)
from predcouncil.schemas.sweep_results import ALL, SweepResults

CONTROLS = {
    "word_rate": "word rate",
    "position": "word position",
    "log_mel": "a log-mel spectrogram",
    "untrained": "the untrained model",
}
_STEPS = ("non-speech less random", "non-native less non-speech", "native less non-native")
_FORECASTS = {
    "distance": "forecast distance",
    "syntactic_distance": "syntactic forecast distance",
    "semantic_distance": "semantic forecast distance",
    "depth": "forecast depth",
}


def findings(sweep: Sweep, results: SweepResults) -> Iterator[str]:
    for model in sweep.models:
        yield from _brain_score(sweep, model, results)
        yield from _controls(model, results)
        yield from _choices(sweep, model, results)
    for row in rows_of(results.group, analysis=CEILING, region=ALL).itertuples():
        yield f"The noise ceiling, from the other listeners, is r = {_r(row.r)}."
    for model in sweep.models:
        yield from _share(sweep, model, results)
    for (analysis, name), title in contrast_titles(sweep).items():
        for row in rows_of(results.group, analysis=analysis, model=name, region=ALL).itertuples():
            yield f"{title}: Δr = {_gain(row.r)}{_test(row)}."


def contrast_titles(sweep: Sweep) -> dict[tuple[str, str | None], str]:
    """By the `analysis` and `model` of their rows."""
    titles: dict[tuple[str, str | None], str] = {
        (CONTRAST, name): f"{name} ({listing(first)} less {listing(second)})"
        for name, (first, second) in sweep.contrasts.items()
    }
    for analysis, step in zip(SPECIFICITIES, _STEPS, strict=True) if sweep.specificity else ():
        titles[analysis, None] = f"{analysis.replace('_', ' ').capitalize()} ({step})"
    return titles


def _share(sweep: Sweep, model: SweepModel, results: SweepResults) -> Iterator[str]:
    for row in rows_of(results.group, analysis=CEILING_SHARE, model=model.title, region=ALL).itertuples():
        yield (
            f"{model.title}, layer {decimal(row.layer, 'd')}, reaches {decimal(row.r, 'z.0%')} of it,"
            f" over the targets whose ceiling is at least {sweep.least_ceiling:g}."
        )


def _brain_score(sweep: Sweep, model: SweepModel, results: SweepResults) -> Iterator[str]:
    rows = rows_of(results.group, analysis=BRAIN_SCORE, model=model.title, layer=model.main_layer)
    if rows.empty:
        yield f"{model.title} has no scores."
        return
    whole, regions = rows.iloc[0], rows.iloc[1:]
    sentence = f"{model.title}, layer {model.main_layer}: mean r = {_r(whole.r)}{_test(whole)}"
    if len(regions) > 1:
        top = regions.loc[regions.r.idxmax()]
        sentence += f", highest in {top.region} ({_r(top.r)})"
    yield sentence + "."
    discovered = f"of the targets score above chance, at a false discovery rate of {sweep.fdr:g}."
    if pd.notna(whole.significant):
        least = 2.0 ** (1 - whole.subjects)
        weak = f" With {whole.subjects} subjects no p can be below {least:.3f}, so few can pass."
        yield f"{whole.significant:.0%} {discovered}" + (weak if least > sweep.fdr / 10 else "")
    for row in rows_of(results.permutations, model=model.title, region=ALL).itertuples():
        yield (
            f"{row.subject}: r = {_r(row.r)} ({p_value(row.p)} by block permutation),"
            f" and {row.significant:.0%} {discovered}"
        )


def _controls(model: SweepModel, results: SweepResults) -> Iterator[str]:
    parts = []
    for control, name in CONTROLS.items():
        owner = model.title if control == "untrained" else None
        alone = rows_of(results.group, analysis=control, model=owner, region=ALL)
        for row in rows_of(
            results.group, analysis=f"over_{control}", model=model.title, region=ALL
        ).itertuples():
            test = f", {p_value(row.p)}" if pd.notna(row.p) else ""
            parts.append(f"{name} scores {_r(alone.r.iloc[0])} (the model's lead: {_gain(row.r)}{test})")
    if parts:
        yield f"As controls, {listing(parts)}."


def _choices(sweep: Sweep, model: SweepModel, results: SweepResults) -> Iterator[str]:
    for row in rows_of(results.best, model=model.title, region=ALL).itertuples():
        if row.kind == "layer":
            best = decimal(row.best, "d")
            yield f"The best layer is {best}. Scored on data that did not choose it, r = {_r(row.r)}."
            continue
        if pd.isna(row.p):
            verdict = "too few subjects to test"
        else:
            verdict = "no reliable gain" if row.p >= sweep.fdr else "a gain" if row.r > 0 else "a loss"
        yield (
            f"The best {_FORECASTS[row.kind]} is {decimal(row.best, 'd')}. On data that did not choose it,"
            f" its window changes r by {_gain(row.r)}{_test(row)}: {verdict}."
        )


def _r(value: float) -> str:
    return decimal(value, "z.3f")


def _gain(value: float) -> str:
    return decimal(value, "+z.4f")


def _test(row: Any) -> str:
    return "" if pd.isna(row.p) else f" ({p_value(row.p)})"

"""Describe a sweep's results in sentences."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from predcouncil.report.frames import rows_of
from predcouncil.schemas.sweep import (
    BRAIN_SCORE,
    CEILING,
    CEILING_SHARE,
    CONTRAST,
    SPECIFICITIES,
    Sweep,
    SweepModel,
)
from predcouncil.schemas.sweep_results import ALL, SweepTables
from predcouncil.wording import decimal, listing, p_value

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


def findings(sweep: Sweep, results: SweepTables) -> Iterator[str]:
    for model in sweep.models:
        yield from _brain_score(sweep, model, results)
        yield from _controls(model, results)
        yield from _choices(model, results)
    for row in rows_of(results.group, analysis=CEILING, region=ALL).itertuples():
        yield f"The noise ceiling, from the other listeners, is r = {_r(row.r)}."
    for model in sweep.models:
        yield from _share(sweep, model, results)
    for (analysis, name), title in contrast_titles(sweep).items():
        for row in rows_of(results.group, analysis=analysis, model=name, region=ALL).itertuples():
            yield f"{title}: Δr = {_gain(row.r)}{_test(row, _gain)}."


def contrast_titles(sweep: Sweep) -> dict[tuple[str, str | None], str]:
    """Each contrast's title, keyed by the `analysis` and `model` of its rows."""
    titles: dict[tuple[str, str | None], str] = {
        (CONTRAST, name): f"{name} ({listing(first)} less {listing(second)})"
        for name, (first, second) in sweep.contrasts.items()
    }
    for analysis, step in zip(SPECIFICITIES, _STEPS, strict=True) if sweep.specificity else ():
        titles[analysis, None] = f"{analysis.replace('_', ' ').capitalize()} ({step})"
    return titles


def _share(sweep: Sweep, model: SweepModel, results: SweepTables) -> Iterator[str]:
    for row in rows_of(results.group, analysis=CEILING_SHARE, model=model.title, region=ALL).itertuples():
        yield (
            f"{model.title}, layer {decimal(row.layer, 'd')}, reaches {decimal(row.r, 'z.0%')} of the noise"
            f" ceiling, over the targets whose ceiling is at least {sweep.least_ceiling:g}."
        )


def _brain_score(sweep: Sweep, model: SweepModel, results: SweepTables) -> Iterator[str]:
    rows = rows_of(results.group, analysis=BRAIN_SCORE, model=model.title, layer=model.main_layer)
    if rows.empty:
        yield f"{model.title} has no scores."
        return
    whole, regions = rows.iloc[0], rows.iloc[1:]
    sentence = f"{model.title}, layer {model.main_layer}: mean r = {_r(whole.r)}{_test(whole, _r)}"
    if whole.p >= sweep.fdr:
        sentence += ", which is not above chance"
    if len(regions) > 1 and len(passed := regions[regions.q < sweep.fdr] if sweep.shifts else regions):
        top = passed.loc[passed.r.idxmax()]
        sentence += f". It is highest in {top.region} ({_r(top.r)})"
    yield sentence + "."
    discovered = f"of the targets score above chance, at a false discovery rate of {sweep.fdr:g}."
    if pd.notna(whole.significant):
        yield f"{whole.significant:.0%} {discovered}"
    # A lone subject's own test is the one above.
    own = rows_of(results.permutations, model=model.title, region=ALL)
    for row in own.itertuples() if len(own) > 1 else ():
        yield f"{row.subject}: r = {_r(row.r)}{_test(row, _r)}, and {row.significant:.0%} {discovered}"


def _controls(model: SweepModel, results: SweepTables) -> Iterator[str]:
    parts = []
    for control, name in CONTROLS.items():
        owner = model.title if control == "untrained" else None
        alone = rows_of(results.group, analysis=control, model=owner, region=ALL)
        for row in rows_of(
            results.group, analysis=f"over_{control}", model=model.title, region=ALL
        ).itertuples():
            test = f"; {_against_chance(row, _gain)}" if pd.notna(row.p) else ""
            parts.append(f"{name} scores {_r(alone.r.iloc[0])} (the model's lead: {_gain(row.r)}{test})")
    if parts:
        yield f"As controls, {listing(parts)}."


def _choices(model: SweepModel, results: SweepTables) -> Iterator[str]:
    for row in rows_of(results.best, model=model.title, region=ALL).itertuples():
        test = "" if pd.isna(row.p) else f" ({p_value(row.p)})"
        if pd.isna(row.best):
            lacking = "layer scores" if row.kind == "layer" else f"{_FORECASTS[row.kind]} gives a gain"
            yield f"Over all targets, no {lacking} above chance{test}, so none is best."
        elif row.kind == "layer":
            best = decimal(row.best, "d")
            yield f"The best layer is {best}. On data that was not used to choose it, r = {_r(row.r)}."
        else:
            yield (
                f"The best {_FORECASTS[row.kind]} is {decimal(row.best, 'd')}. On data that was not used to"
                f" choose it, its window changes r by {_gain(row.r)}{test}."
            )


def _r(value: float) -> str:
    return decimal(value, "z.3f")


def _gain(value: float) -> str:
    return decimal(value, "+z.4f")


def _against_chance(row: Any, written: Callable[[float], str]) -> str:
    return f"by chance {written(row.chance)}, {p_value(row.p)}"


def _test(row: Any, written: Callable[[float], str]) -> str:
    return "" if pd.isna(row.p) else f" ({_against_chance(row, written)})"

"""A sweep's report page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from predcouncil.report.brain.findings import CONTROLS, contrast_titles
from predcouncil.report.brain.maps import picture
from predcouncil.report.frames import Headings, cells_of, frame_table, rows_of
from predcouncil.report.page import render_page
from predcouncil.report.tables import Table, failure_table
from predcouncil.schemas.sweep import BRAIN_SCORE, CEILING, CEILING_SHARE, FORECAST, Sweep
from predcouncil.schemas.sweep_results import ALL, NAMES, BrainMap, SweepMethods, SweepTables, map_name

_COLUMNS: Headings = {
    "subject": ("Subject", "text"),
    "analysis": ("Analysis", "text"),
    "kind": ("Choice of", "text"),
    "model": ("Model", "text"),
    "layer": ("Layer", "count"),
    "distance": ("Distance", "count"),
    "region": ("Region", "text"),
    "subjects": ("Subjects", "count"),
    "best": ("Best", "count"),
    "r": ("r", "fixed"),
    "sem": ("SEM", "fixed"),
    "chance": ("By chance", "fixed"),
    "p": ("p", "p"),
    "q": ("q", "p"),
    "significant": ("Targets above chance", "percent"),
    "mean_argmax": ("Mean best per target", "small"),
    "word_rate": ("Word rate", "fixed"),
    "position": ("Position", "fixed"),
    "log_mel": ("Log-mel", "fixed"),
    "untrained": ("Untrained", "fixed"),
    CEILING: ("Ceiling", "fixed"),
    CEILING_SHARE: ("Share of ceiling", "percent"),
}


@dataclass(frozen=True)
class MapPicture:
    title: str
    # The range of a map of layers or distances.
    limits: tuple[int, int] | None = None


def pictured(sweep: Sweep) -> dict[str, MapPicture]:
    """The group's maps that the page shows, by name."""
    shown = {}
    for model in sweep.models:
        name, main, layers = model.title, model.main_layer, model.layers or (0,)
        depths = min(layers), max(layers)
        shown[map_name(BRAIN_SCORE, name, main)] = MapPicture(f"Brain score: {name}, layer {main}")
        shown[map_name("best_layer", name)] = MapPicture(f"Best layer: {name}", depths)
        if forecast := sweep.forecast_for(model):
            at, reach = forecast.at_depth, (min(forecast.distances), max(forecast.distances))
            shown[map_name(FORECAST, name, main, at)] = MapPicture(f"Forecast score at distance {at}: {name}")
            shown[map_name("best_distance", name)] = MapPicture(f"Forecast distance, in words: {name}", reach)
            shown[map_name("best_depth", name)] = MapPicture(f"Forecast depth, in layers: {name}", depths)
    shown |= {map_name(*names): MapPicture(title) for names, title in contrast_titles(sweep).items()}
    return shown | {CEILING: MapPicture("Noise ceiling")}


def render_sweep(
    account: SweepMethods, results: SweepTables, findings: Sequence[str], maps: Mapping[str, BrainMap]
) -> str:
    pictures = [
        (each.title, image)
        for name, each in pictured(account.sweep).items()
        if name in maps and (image := picture(maps[name], each.limits))
    ]
    return render_page(
        "brain.html",
        title=account.title,
        version=account.version,
        tables=_tables(account, results),
        data={"regions": results.group.region.unique().tolist(), "curves": list(_curves(results))},
        scripts=["brain.js"],
        styles=["brain.css"],
        account=account,
        sweep=account.sweep,
        findings=findings,
        pictures=pictures,
        settings=account.sweep.model_dump_json(indent=1, exclude_none=True),
    )


def _curves(results: SweepTables) -> Iterator[dict[str, Any]]:
    """Each curve's points, and the flat lines of the controls, by region."""

    def points(names: Sequence[Any]) -> dict[str, list[Any]]:
        rows = rows_of(results.group, **dict(zip(NAMES, names, strict=True)))
        return {region: values for region, *values in cells_of(rows[["region", "r", "sem"]].round(5))}

    flat = {}
    for curve in results.curves:
        values = [points(names) for names in curve.names]
        yield {"kind": curve.kind, "label": curve.model, "options": curve.options, "points": values}
    for row in results.group[results.group.analysis.isin([*CONTROLS, CEILING])].itertuples():
        names = [None if pd.isna(name) else name for name in (row.analysis, row.model, row.layer, None)]
        flat[" ".join(filter(None, [row.analysis.replace("_", " "), names[1]]))] = names
    for label, names in flat.items():
        yield {"kind": "control", "label": label, "points": [points(names)]}


def _tables(account: SweepMethods, results: SweepTables) -> dict[str, Table]:
    fdr = (
        f"q is p adjusted over the regions. Targets count at a false discovery rate of {account.sweep.fdr:g}."
    )
    tested = (
        f"p is against {account.sweep.shifts} shifts of the story: see Methods. {fdr}"
        if account.sweep.shifts
        else ""
    )
    chooser = "each fold's training rows" if account.subjects == 1 else "the other subjects"
    table = partial(frame_table, headings=_COLUMNS)
    return {
        "regions": table(
            "Each model's main layer, beside the controls", _regions(account.sweep, results), tested
        ),
        "best": table(
            "Best layer, distance and depth",
            results.best,
            f"r is the score of the option chosen by {chooser}, so the choice does not inflate it. For a"
            " distance or a depth, r is the gain F. p tests whether any option lies above chance; if none"
            " does, no best is named. The last column is the paper's d′ or k′, which noise biases toward"
            " the middle of the range.",
        ),
        "contrasts": table(
            "Paired contrasts between models",
            results.group[results.group.analysis.isin([each for each, _ in contrast_titles(account.sweep)])],
            f"r is the difference between the main layers' scores. {tested}",
        ),
        "permutations": table("Each subject alone", results.permutations, tested),
        "whole": table(
            "Every analysis, over all targets",
            rows_of(results.group, region=ALL).drop(columns=["region", "q"]),
            "A forecast's r is its gain. A row such as over_word_rate is the main layer's score minus that"
            " control's. group.csv has the same for each region.",
        ),
        "failures": failure_table("Left out or failed", account.failures),
    }


def _regions(sweep: Sweep, results: SweepTables) -> pd.DataFrame:
    tables = []
    for model in sweep.models:
        rows = rows_of(results.group, analysis=BRAIN_SCORE, model=model.title, layer=model.main_layer)
        for control in (*CONTROLS, CEILING, CEILING_SHARE):
            owner = model.title if control in ("untrained", CEILING_SHARE) else None
            scores = rows_of(results.group, analysis=control, model=owner).set_index("region").r
            rows = rows.assign(**{control: rows.region.map(scores)})
        tables.append(rows.drop(columns="analysis").sort_values("r", ascending=False))
    return pd.concat(tables)

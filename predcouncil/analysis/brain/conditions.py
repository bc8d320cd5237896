"""The encoding models that a sweep compares, and the series among them that have a best."""

from collections.abc import Iterator
from dataclasses import dataclass

from predcouncil.schemas.sweep import (
    BRAIN_SCORE,
    FORECAST,
    Block,
    Condition,
    Modality,
    Sweep,
    SweepModel,
    Variant,
)

_PLAIN_CONTROLS: dict[Modality, tuple[Variant, ...]] = {
    "words": ("word_rate", "position"),
    "audio": ("log_mel",),
}


@dataclass(frozen=True)
class Series:
    """Conditions that differ in one option: a layer, or a distance."""

    kind: str
    model: str
    conditions: dict[int, Condition]


def brain_score_of(model: SweepModel, layer: int | None) -> Condition:
    """R(X)."""
    block = Block(variant="trained", model=model.title, layer=layer, modality=model.modality)
    return Condition(analysis=BRAIN_SCORE, blocks=(block,))


def main_score_of(model: SweepModel) -> Condition:
    return brain_score_of(model, model.main_layer)


def mapped_of(sweep: Sweep) -> Iterator[Condition]:
    """Those that the report maps, which are tested at every target."""
    for model in sweep.models:
        yield main_score_of(model)
        if forecast := sweep.forecast_for(model):
            yield forecast_of(sweep, model, model.main_layer, forecast.at_depth)


def baseline_of(forecast: Condition) -> Condition:
    """F(d) = R(X ⊕ X^(d)) − R(X): this is the second term."""
    return Condition(analysis=BRAIN_SCORE, blocks=forecast.blocks[:1])


def forecast_of(
    sweep: Sweep, model: SweepModel, layer: int | None, distance: int, variant: Variant = "trained"
) -> Condition:
    """R(X ⊕ X^(d)). X is always of the main layer, so that windows of all layers have the same to beat."""
    assert sweep.forecast
    window = Block(
        variant=variant, model=model.title, layer=layer, distance=distance, width=sweep.forecast.width
    )
    analysis = FORECAST if variant == "trained" else f"{FORECAST}_{variant}"
    return Condition(analysis=analysis, blocks=(*main_score_of(model).blocks, window))


def controls_of(sweep: Sweep, model: SweepModel) -> list[Condition]:
    blocks = [Block(variant=variant, modality=model.modality) for variant in _PLAIN_CONTROLS[model.modality]]
    if not model.untrained:
        blocks.append(
            Block(variant="untrained", model=model.title, layer=model.main_layer, modality=model.modality)
        )
    return [
        Condition(analysis=each.variant, blocks=(each,)) for each in blocks if each.variant in sweep.controls
    ]


def series_of(sweep: Sweep, model: SweepModel) -> Iterator[Series]:
    layers, main = model.layers or (), model.main_layer
    yield Series("layer", model.title, {layer: brain_score_of(model, layer) for layer in layers})
    if not (forecast := sweep.forecast_for(model)):
        return
    variants: dict[str, Variant] = {"distance": "trained"}
    if forecast.syntax:
        variants |= {"syntactic_distance": "syntactic", "semantic_distance": "semantic"}
    for kind, variant in variants.items():
        windows = {
            each: forecast_of(sweep, model, main, each, variant) for each in sorted(forecast.distances)
        }
        yield Series(kind, model.title, windows)
    depths = {layer: forecast_of(sweep, model, layer, forecast.at_depth) for layer in layers}
    yield Series("depth", model.title, depths)


def conditions_of(sweep: Sweep) -> list[Condition]:
    conditions = []
    for model in sweep.models:
        conditions += [each for series in series_of(sweep, model) for each in series.conditions.values()]
        if (forecast := sweep.forecast_for(model)) and forecast.grid:
            grid = [(layer, distance) for layer in model.layers or () for distance in forecast.distances]
            conditions += [forecast_of(sweep, model, *cell) for cell in grid]
        conditions += controls_of(sweep, model)
    order = list(dict.fromkeys(each.names[:2] for each in conditions))
    return sorted(set(conditions), key=lambda each: (order.index(each.names[:2]), each.names))

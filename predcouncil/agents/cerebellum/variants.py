"""The variants of the circuit, scaled to a job's settings."""

from collections.abc import Iterable

from predcouncil.errors import InputError
from predcouncil.schemas.cerebellum import VARIANTS, CerebellumSettings, CircuitDesign

_PAPER_SENTENCES, _PAPER_EPOCHS = 70_000, 8


def chosen_variants(names: Iterable[str]) -> tuple[str, ...]:
    asked = [part.strip().lower().replace("_", "-") for name in names for part in name.split(",")]
    if unknown := [name for name in asked if name not in (*VARIANTS, "all")]:
        raise InputError(f"There is no variant {unknown[0]!r}. Choose from {', '.join(VARIANTS)}, or all.")
    return tuple(name for name in VARIANTS if name in asked or "all" in asked)


def design_of(variant: str, settings: CerebellumSettings, sentences: int) -> CircuitDesign:
    """Unless told, as many epochs as fit in the paper's training, and no more than it had."""
    design = VARIANTS[variant]
    epochs = settings.epochs or min(max(_PAPER_EPOCHS * _PAPER_SENTENCES // sentences, 1), _PAPER_EPOCHS)
    # The feedback converges by the same factor at any size.
    narrowing = settings.cells / design.anatomy.purkinje_cells
    relay = design.anatomy.relay_cells and max(1, round(design.anatomy.relay_cells * narrowing))
    return CircuitDesign(
        anatomy=design.anatomy.model_copy(update={"purkinje_cells": settings.cells, "relay_cells": relay}),
        learning=design.learning.model_copy(
            update={"epochs": epochs, "rate": settings.rate, "decay": settings.decay}
        ),
    )

"""A model whose layers are measured: where it lies, its revision, and which layers it has."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from predcouncil.agents.encoder.architecture import architecture_of
from predcouncil.engines import hub
from predcouncil.errors import InputError
from predcouncil.schemas.names import require_readable
from predcouncil.schemas.record import digest
from predcouncil.schemas.sweep import Architecture, SweepModel
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.store.database import Store


def located(model: SweepModel, folder: Path) -> SweepModel:
    """A name is a path from `folder` if anything lies there."""
    own = folder / Path(model.name).expanduser()
    local = own.is_dir() or model.is_circuit
    if not local and model.name.startswith((".", "/", "~")):
        raise InputError(f"The model's folder {own} does not exist.")
    if not local:
        return model
    require_readable(own)
    return model.model_copy(update={"name": str(own), "label": model.title})


def pinned(
    models: Iterable[SweepModel], before: Iterable[SweepModel], artifacts: ArtifactStore
) -> Iterator[SweepModel]:
    """A model that the job has used keeps the revision that it had. A local one's follows its files."""
    earlier = {model.name: model.revision for model in before}
    for model in models:
        revision = (
            artifacts.fingerprint(Path(model.name))
            if model.is_circuit
            else hub.pin(model.weights, earlier.get(model.name)).revision
        )
        yield model.model_copy(update={"revision": revision})


def with_layers(model: SweepModel, store: Store) -> SweepModel:
    """The model with its layers listed and its main one chosen."""
    # Remembered, so that a finished sweep need not import transformers.
    key = digest("depth", model.name, model.revision)
    if not (known := store.result(key, Architecture)):
        store.save(key, known := architecture_of(model))
    depth, known_layers = known.layers, range(-len(known.convolutions), known.layers + 1)
    for layer in [*(model.layers or ()), model.main_layer or 0]:
        if layer not in known_layers:
            raise InputError(
                f"{model.title} has the layers {known_layers[0]} to {depth}, and no layer {layer}."
            )
    layers = model.layers or known_layers
    # Fixed beforehand, so that nothing tested was chosen by its score. It is layer 8 of GPT-2.
    nearest = min(layers, key=lambda layer: abs(layer - 2 * depth / 3))
    main = nearest if model.main_layer is None else model.main_layer
    listed = tuple(sorted({*layers, main}))
    return model.model_copy(update={"layers": listed, "main_layer": main, "architecture": known})

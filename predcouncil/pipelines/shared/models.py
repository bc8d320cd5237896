"""A model whose layers are measured: where it lies, its revision, and which layers it has."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from predcouncil.engines import hub
from predcouncil.errors import InputError
from predcouncil.schemas.names import require_readable
from predcouncil.schemas.record import digest
from predcouncil.schemas.sweep import Architecture, SweepModel
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.store.database import Store

# Those that run convolutions over the waveform, and then a transformer over their frames.
_SPEECH_MODELS = (
    "wav2vec2",
    "wav2vec2-conformer",
    "hubert",
    "wavlm",
    "data2vec-audio",
    "unispeech",
    "unispeech-sat",
)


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
        store.save(key, known := _architecture(model))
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


def _architecture(model: SweepModel) -> Architecture:
    if model.is_circuit:
        from predcouncil.agents.cerebellum.checkpoint import read_checkpoint
        from predcouncil.agents.cerebellum.features import LAYERS

        read_checkpoint(Path(model.name))
        return Architecture(layers=len(LAYERS) - 1)
    from transformers import AutoConfig
    from transformers.models.auto import modeling_auto as kinds

    source = hub.files(model.weights) if hub.is_cached(model.weights) else model.name
    try:
        config = AutoConfig.from_pretrained(source, revision=model.revision, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Model {model.title!r} cannot be loaded: {str(error).splitlines()[0]}") from error
    if config.model_type in _SPEECH_MODELS:
        return Architecture(
            layers=config.num_hidden_layers,
            convolutions=tuple(zip(config.conv_kernel, config.conv_stride, strict=True)),
            width=max(config.hidden_size, *config.conv_dim),
        )
    text = config.get_text_config()
    causal = {config.model_type, text.model_type} & kinds.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.keys()
    # BERT's kind has a causal class too, but reads both ways unless it is told otherwise.
    masked = config.model_type in kinds.MODEL_FOR_MASKED_LM_MAPPING_NAMES
    if not causal or config.is_encoder_decoder or (masked and not getattr(text, "is_decoder", False)):
        raise InputError(
            f"{model.title} is no causal language model: its features would see the words to come."
            f" Nor is it a speech model of these kinds: {', '.join(_SPEECH_MODELS)}."
        )
    return Architecture(layers=text.num_hidden_layers)

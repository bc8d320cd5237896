"""Which layers a model has, and whether a sweep can use it."""

from pathlib import Path

from predcouncil.engines import hub
from predcouncil.errors import InputError
from predcouncil.schemas.sweep import Architecture, SweepModel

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


def architecture_of(model: SweepModel) -> Architecture:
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

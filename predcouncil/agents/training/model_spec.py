"""Specify the model to train, and check it against the settings before any work is done."""

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError
from transformers import AutoConfig, AutoModel, Wav2Vec2Config, Wav2Vec2ForPreTraining

from predcouncil.agents.training.long_range import LongRangeObjective
from predcouncil.agents.training.objective import Objective
from predcouncil.agents.training.speech import ContrastiveObjective, CtcObjective, frame_count
from predcouncil.engines import hub
from predcouncil.errors import InputError
from predcouncil.schemas.space import SAMPLE_RATE
from predcouncil.schemas.training import Contrastive, Ctc, LongRange, Speech, Training

# CTC's blank comes first. These are the names that transformers' tokenizers give them.
_SPECIAL_LABELS = ("<pad>", "<unk>")


@dataclass(frozen=True)
class ModelSpec:
    settings: Training
    config: Any
    # CTC's labels.
    vocabulary: Sequence[str] = ()

    def build(self, matmul_dtype: torch.dtype) -> Objective:
        """Build the model with its loss. `matmul_dtype` is the number format of matrix products."""
        settings = self.settings
        folder = hub.files(settings.weights) if settings.weights else None
        if isinstance(settings, Contrastive):
            return ContrastiveObjective(settings, self.config, folder)
        if isinstance(settings, Ctc):
            return CtcObjective(settings, self.config, folder, self.vocabulary)
        assert isinstance(settings, LongRange)
        assert folder
        return LongRangeObjective(settings, folder, matmul_dtype)

    def frames(self, samples: int) -> int:
        return frame_count(self.config, samples)

    def fewest_frames(self, labels: Sequence[int]) -> int:
        """The shortest usable sound, in frames.

        Masking needs a span and some context. CTC needs a frame for each label, and one between repeated
        labels.
        """
        span: int = self.config.mask_time_length if self.config.mask_time_prob else 0
        if isinstance(self.settings, Contrastive):
            return 2 * span
        return max(span, len(labels) + sum(first == second for first, second in pairwise(labels)))

    def memory_gb(self, longest: int) -> float:
        """Estimate the memory for examples of up to `longest` values, at 4 bytes a number."""
        config = self.config
        with torch.device("meta"):
            weights = AutoModel.from_config(config).num_parameters()
        if isinstance(self.settings, Speech):
            places = self.frames(longest)
            outside = config.conv_dim[0] * longest * 2
        else:
            places, outside = longest, longest * config.vocab_size * 4
        layer = 20 * config.hidden_size + 3 * config.num_attention_heads * places
        activations = self.settings.batch_size * (outside + config.num_hidden_layers * places * layer)
        # Weights, gradients, Adam's two moments, and a checkpoint on its way.
        return float(1 + 4 * (7 * weights + activations) / 2**30)


def model_spec_of(settings: Training, labels: Iterable[str] = ()) -> ModelSpec:
    if isinstance(settings, LongRange):
        return ModelSpec(settings, _gpt2_config(settings))
    assert isinstance(settings, Speech)
    vocabulary = (*_SPECIAL_LABELS, *sorted(set(labels) - set(_SPECIAL_LABELS)))
    spec = ModelSpec(settings, _wav2vec2_config(settings, vocabulary), vocabulary)
    frames = spec.frames(int(settings.seconds * SAMPLE_RATE))
    if frames < (fewest := spec.fewest_frames([0])):
        raise InputError(
            f"`seconds` is {settings.seconds}: that is {frames} frames, and {fewest} are needed."
        )
    return spec


def _saved_config(settings: Training, kind: str) -> Any:
    assert settings.weights
    try:
        config = AutoConfig.from_pretrained(hub.files(settings.weights), trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Model {settings.model!r} cannot be loaded: {str(error).splitlines()[0]}"
        ) from error
    if config.model_type != kind:
        raise InputError(
            f"{settings.model} is a {config.model_type} model, and `{settings.objective}` trains {kind}."
        )
    return config


def _gpt2_config(settings: LongRange) -> Any:
    config = _saved_config(settings, "gpt2")
    limits = {"layer": config.n_layer, "first_trained_layer": config.n_layer, "context": config.n_positions}
    for key, limit in limits.items():
        if (value := getattr(settings, key)) > limit:
            raise InputError(f"`{key}` is {value}, and {settings.model} allows at most {limit}.")
    return config


def _wav2vec2_config(settings: Speech, vocabulary: Sequence[str]) -> Any:
    fixed: dict[str, Any] = {"add_adapter": False}
    if isinstance(settings, Contrastive):
        fixed |= {
            "apply_spec_augment": True,
            "mask_time_prob": settings.mask_share,
            "mask_time_length": settings.mask_length,
            "num_negatives": settings.negatives,
            "contrastive_logits_temperature": settings.temperature,
            "diversity_loss_weight": settings.diversity_weight,
        }
    else:
        fixed |= {"vocab_size": len(vocabulary), "ctc_loss_reduction": "sum"}
        fixed |= {"pad_token_id": 0, "bos_token_id": None, "eos_token_id": None}
    for key in settings.architecture:
        if key in fixed:
            raise InputError(f"architecture, {key}: `{settings.objective}` sets this itself.")
        if key not in inspect.signature(Wav2Vec2Config).parameters:
            raise InputError(f"architecture, {key}: Wav2Vec2Config has no such argument.")
    saved = _saved_config(settings, "wav2vec2").to_dict() if settings.model else {}
    # transformers' least number of masked spans, 2, would hide the whole of a short sound.
    arguments = saved | {"mask_time_min_masks": 0} | settings.architecture | fixed
    try:
        config = Wav2Vec2Config(**arguments)
        shapes = _shapes(config)
    except (StrictDataclassError, ValueError, TypeError, KeyError, RuntimeError, ZeroDivisionError) as error:
        raise InputError(f"`architecture` makes no model: {' '.join(str(error).split())}") from error
    if saved and shapes != _shapes(Wav2Vec2Config(**(saved | fixed))):
        raise InputError(
            f"`architecture` does not fit the weights of {settings.model}. Leave one of them out."
        )
    return config


def _shapes(config: Any) -> dict[str, torch.Size]:
    with torch.device("meta"):
        weights = Wav2Vec2ForPreTraining(config).named_parameters()
    return {name: weight.shape for name, weight in weights if "masked_spec_embed" not in name}

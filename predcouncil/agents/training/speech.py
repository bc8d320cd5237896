"""Train wav2vec 2.0 with the contrastive or the CTC loss, using transformers' classes."""

import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from torch import Tensor
from transformers import (
    Wav2Vec2CTCTokenizer,
    Wav2Vec2FeatureExtractor,
    Wav2Vec2ForCTC,
    Wav2Vec2ForPreTraining,
    Wav2Vec2PhonemeCTCTokenizer,
)
from transformers.models.wav2vec2.modeling_wav2vec2 import _compute_mask_indices, _sample_negative_indices

from predcouncil.agents.training.objective import Examples, Objective, weighted_mean
from predcouncil.schemas.space import SAMPLE_RATE
from predcouncil.schemas.training import Contrastive, Ctc, Measures, Speech

# A code this far below the likeliest has a probability under 1e-26: negligible, but not 0 in float32.
_LOGIT_RANGE = 60


def frame_count(config: Any, samples: int) -> int:
    """The number of frames that the convolutions make of so many samples."""
    for kernel, stride in zip(config.conv_kernel, config.conv_stride, strict=True):
        samples = (samples - kernel) // stride + 1
    return samples


def gumbel_temperature(settings: Contrastive, step: int) -> float:
    return max(settings.gumbel_start * settings.gumbel_decay**step, settings.gumbel_end)


def chance_loss(codes: Tensor, negatives: NDArray[Any], mask: NDArray[Any]) -> float:
    """L_m of a random guess. Negatives with the frame's own code do not count, so few codes make it low."""
    kinds = codes.flatten(0, 1).float().cpu().unique(dim=0, return_inverse=True)[1].numpy()
    distractors = (kinds[negatives[mask]] != kinds[mask.ravel(), None]).sum(1)
    return float(np.log1p(distractors).mean())


class _SpeechObjective(Objective):
    def __init__(self, kind: Any, settings: Speech, config: Any, folder: Path | None) -> None:
        super().__init__()
        self.network: Any = (
            kind.from_pretrained(
                folder, config=config, dtype=torch.float32, use_safetensors=True, ignore_mismatched_sizes=True
            )
            if folder
            else kind(config)
        )
        if settings.freeze_convolutions:
            self.network.freeze_feature_encoder()
        self.extractor = Wav2Vec2FeatureExtractor(sampling_rate=SAMPLE_RATE, return_attention_mask=True)

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.extractor.save_pretrained(folder)

    def _inputs(self, batch: Examples) -> tuple[Any, Tensor]:
        """The standardised, padded sounds, and the frames that each has."""
        sounds = [each.values.astype("float32") for each in batch]
        inputs = self.extractor(sounds, sampling_rate=SAMPLE_RATE, padding=True, return_tensors="pt")
        frames = torch.tensor([frame_count(self.network.config, len(sound)) for sound in sounds])
        return inputs.to(self.network.device), frames


class ContrastiveObjective(_SpeechObjective):
    """L = L_m + α L_d, for each masked frame."""

    def __init__(self, settings: Contrastive, config: Any, folder: Path | None) -> None:
        super().__init__(Wav2Vec2ForPreTraining, settings, config, folder)
        self.settings = settings
        self.network.quantizer.weight_proj.register_forward_hook(self._floor_logits)

    def _floor_logits(self, _module: Any, _inputs: Any, logits: Tensor) -> Tensor:
        """The diversity loss's gradient is NaN once a code's probability underflows to 0 in every frame."""
        by_codebook: Tensor = logits.unflatten(-1, (self.network.config.num_codevector_groups, -1))
        floor = by_codebook.detach().amax(-1, keepdim=True) - _LOGIT_RANGE
        return by_codebook.clamp(min=floor).flatten(-2)

    def loss(self, batch: Examples, step: int) -> tuple[Tensor, Measures]:
        self.network.set_gumbel_temperature(gumbel_temperature(self.settings, step))
        loss, measures, _ = self._masked_pass(batch)
        return loss, measures

    def measure(self, batches: Sequence[Examples]) -> Measures:
        _, measures, masked = zip(*map(self._masked_pass, batches), strict=True)
        return weighted_mean(measures, masked)

    def _masked_pass(self, batch: Examples) -> tuple[Tensor, Measures, int]:
        inputs, frames = self._inputs(batch)
        settings, device, shape = self.settings, self.network.device, (len(batch), int(frames.max()))
        heard: Any = (torch.arange(shape[1]) < frames[:, None]).long()
        mask = _compute_mask_indices(shape, settings.mask_share, settings.mask_length, heard, min_masks=1)
        negatives = _sample_negative_indices(shape, settings.negatives, mask)
        output = self.network(
            **inputs,
            mask_time_indices=torch.tensor(mask, device=device),
            sampled_negative_indices=torch.tensor(negatives, device=device),
        )
        masked = int(mask.sum())
        measures = {
            "contrastive": output.contrastive_loss.item() / masked,
            "diversity": output.diversity_loss.item() / masked,
            "perplexity": output.codevector_perplexity.item(),
        }
        if not self.training:
            measures["chance"] = chance_loss(output.projected_quantized_states, negatives, mask)
        return output.loss / masked, measures, masked


class CtcObjective(_SpeechObjective):
    """−log Σ over alignments of the transcript's probability, for each label."""

    def __init__(self, settings: Ctc, config: Any, folder: Path | None, vocabulary: Sequence[str]) -> None:
        super().__init__(Wav2Vec2ForCTC, settings, config, folder)
        self.settings, self.vocabulary = settings, vocabulary
        if folder:
            # A head of the same size would have been loaded, though its labels are others.
            self.network.lm_head.reset_parameters()

    def loss(self, batch: Examples, step: int) -> tuple[Tensor, Measures]:
        loss = self._labelled_pass(batch)[0] / sum(len(each.labels) for each in batch)
        return loss, {"ctc": loss.item()}

    def measure(self, batches: Sequence[Examples]) -> Measures:
        """Evaluate one sound at a time, since padding would shift the first layer's group norm."""
        examples, parts = [each for batch in batches for each in batch], []
        blank = self.network.config.pad_token_id
        for example in examples:
            (loss, logits), labels = self._labelled_pass([example]), len(example.labels)
            heard = [label for label, _ in groupby(logits[0].argmax(1).tolist()) if label != blank]
            errors = Levenshtein.distance(heard, example.labels)
            parts.append({"ctc": loss.item() / labels, "error_rate": errors / labels})
        return weighted_mean(parts, [len(example.labels) for example in examples])

    def save(self, folder: Path) -> None:
        super().save(folder)
        file = folder / "vocab.json"
        file.write_text(json.dumps({label: index for index, label in enumerate(self.vocabulary)}))
        unused: Any = {"bos_token": None, "eos_token": None}
        tokenizer = (
            Wav2Vec2PhonemeCTCTokenizer(str(file), do_phonemize=False, **unused)
            if self.settings.labels == "phones"
            else Wav2Vec2CTCTokenizer(str(file), **unused)
        )
        tokenizer.save_pretrained(folder)

    def _labelled_pass(self, batch: Examples) -> tuple[Tensor, Tensor]:
        """The summed loss and the logits."""
        rows = [torch.tensor(each.labels) for each in batch]
        labels = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=-100)
        (inputs, frames), config = self._inputs(batch), self.network.config
        logits = self.network(**inputs).logits
        loss = self.network.loss_function(
            # torch 2.13 has no kernel for this loss on Apple's GPU. The gradient flows back from the CPU.
            logits=logits.cpu() if logits.is_mps else logits,
            labels=labels,
            logit_lengths=frames,
            blank_token_id=config.pad_token_id,
            reduction=config.ctc_loss_reduction,
            zero_infinity=config.ctc_zero_infinity,
        )
        return loss, logits

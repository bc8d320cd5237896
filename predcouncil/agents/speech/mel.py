"""The log-mel spectrogram, as a baseline with the interface of a one-layer speech model."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers.audio_utils import mel_filter_bank

from predcouncil.agents.speech.framing import Excerpt, Framing, LayerActivations
from predcouncil.schemas.space import SAMPLE_RATE

BANDS = 80
_FFT = 512
# About 60 dB below the mean band for sound of unit variance. Without it, digital silence would dominate.
_FLOOR = 1e-4


class LogMel:
    def __init__(self) -> None:
        self.framing = Framing()
        filters = mel_filter_bank(_FFT // 2 + 1, BANDS, 0, SAMPLE_RATE / 2, SAMPLE_RATE, mel_scale="slaney")
        self.filters = torch.tensor(filters, dtype=torch.float32)

    def activations(self, excerpts: Sequence[Excerpt], layers: Sequence[Any]) -> Iterator[LayerActivations]:
        taper = torch.hann_window(self.framing.reach)
        for index, excerpt in enumerate(excerpts):
            wave = torch.from_numpy(excerpt.moments.standardised(excerpt.samples))
            frames = wave.unfold(0, self.framing.reach, self.framing.hop) * taper
            energy = torch.fft.rfft(frames, _FFT).abs().square() @ self.filters
            yield from LayerActivations(index, None, excerpt.frames, (energy + _FLOOR).log()).within(
                excerpt.kept
            )

"""Extract frame-by-frame activations from wav2vec 2.0 and related models.

Layer k is transformer block k, 0 is the blocks' input, and the convolutions count back from −1, the last.
The convolutions give what one pass over the whole recording would. Only attention is held to a window.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel

from predcouncil.agents.encoder.language import untrained_network
from predcouncil.agents.speech.framing import Excerpt, Framing, LayerActivations, RecordingStatistics, Window
from predcouncil.engines import hub
from predcouncil.engines.matmul import matmul
from predcouncil.engines.transformers.runtime import load_small
from predcouncil.errors import InputError
from predcouncil.schemas.council import Model
from predcouncil.schemas.space import SAMPLE_RATE

# The convolutions take this many frames at a time: what stays near a CPU's cache, or keeps a GPU busy.
_CHUNK_FRAMES = {"cpu": 50}
_GPU_CHUNK_FRAMES = 1000
_BATCH_FRAMES = 1000


class SpeechModel:
    """A speech model as a feature extractor. With a `seed`, it has untrained weights from that seed."""

    def __init__(self, weights: Model, framing: Framing, seed: int | None = None) -> None:
        self.framing = framing
        self.network = load_small(AutoModel, weights) if seed is None else untrained_network(weights, seed)
        file = hub.files(weights) / "preprocessor_config.json"
        settings = json.loads(file.read_bytes()) if file.is_file() else {}
        if (rate := settings.get("sampling_rate", SAMPLE_RATE)) != SAMPLE_RATE:
            raise InputError(f"it takes sound at {rate} Hz, and only models for {SAMPLE_RATE} Hz can be run.")
        self.normalises = settings.get("do_normalize", True)
        # The network is left with the transformer, which then takes the convolutions' output.
        self.convolutions = list(self.network.feature_extractor.conv_layers)
        self.network.feature_extractor = nn.Identity()
        # As matrices, so that all steps keep their channels last and nothing is transposed.
        self.weights = [
            (each.conv.weight.detach().transpose(1, 2).flatten(1), each.conv.bias)
            for each in self.convolutions
        ]

    @torch.inference_mode()
    def activations(self, excerpts: Sequence[Excerpt], layers: Sequence[Any]) -> Iterator[LayerActivations]:
        """Yield each layer's activations for every kept frame exactly once, in no fixed order."""
        blocks = [layer for layer in layers if layer >= 0]
        # Windows of one length go through the transformer together, and need no padding.
        alike: dict[int, list[tuple[int, Window, Tensor]]] = defaultdict(list)
        for index, excerpt in enumerate(excerpts):
            latents = []
            for frames, outputs in self._convolved(excerpt):
                latents.append(outputs[-1])
                for layer in set(layers) - set(blocks):
                    pooled = _pooled(outputs[layer], len(frames), self._per_frame(layer))
                    yield from LayerActivations(index, layer, frames, pooled).within(excerpt.kept)
            whole = torch.cat(latents)
            for window in excerpt.windows if blocks else ():
                own = whole[window.frames.start - excerpt.frames.start :][: len(window.frames)]
                alike[len(own)].append((index, window, own))
        for length, group in alike.items():
            size = max(1, _BATCH_FRAMES // length)
            for start in range(0, len(group), size):
                yield from self._attended(group[start : start + size], blocks)

    def _attended(
        self, batch: Sequence[tuple[int, Window, Tensor]], blocks: Sequence[int]
    ) -> Iterator[LayerActivations]:
        latents = torch.stack([latent for *_, latent in batch]).transpose(1, 2)
        hidden = self.network(latents, output_hidden_states=True).hidden_states
        for row, (index, window, _) in enumerate(batch):
            for layer in blocks:
                yield from LayerActivations(index, layer, window.frames, hidden[layer][row].float()).within(
                    window.kept
                )

    def _convolved(self, excerpt: Excerpt) -> Iterator[tuple[range, list[Tensor]]]:
        """Each convolution's (step, channel), a chunk of frames at a time."""
        device, dtype = self.network.device, self.network.dtype
        samples = excerpt.moments.standardised(excerpt.samples) if self.normalises else excerpt.samples
        wave = torch.tensor(samples, device=device)
        weights = [self._first_convolution(excerpt.moments), *self.weights[1:]]
        step = _CHUNK_FRAMES.get(device.type, _GPU_CHUNK_FRAMES)
        for start in range(0, len(excerpt.frames), step):
            frames = excerpt.frames[start : start + step]
            span = self.framing.samples(range(start, start + len(frames)))
            states, outputs = wave[span.start : span.stop, None], []
            for layer, (kernel, bias) in zip(self.convolutions, weights, strict=True):
                patches = states.unfold(0, layer.conv.kernel_size[0], layer.conv.stride[0])
                states = matmul(patches.transpose(1, 2).flatten(1), kernel.T, bias).to(dtype)
                if isinstance(getattr(layer, "layer_norm", None), nn.LayerNorm):
                    states = layer.layer_norm(states)
                outputs.append(states := layer.activation(states))
            yield frames, outputs

    def _first_convolution(self, moments: RecordingStatistics) -> tuple[Tensor, Tensor | None]:
        """The first convolution's weights in float32, with a base model's group normalisation folded in."""
        layer, kernel = self.convolutions[0], self.weights[0][0].float()
        if not isinstance(norm := layer.layer_norm, nn.GroupNorm):
            return kernel, None if layer.conv.bias is None else layer.conv.bias.float()
        shift, scale = (moments.mean, moments.scale) if self.normalises else (0, 1)
        filters = kernel.cpu().numpy().astype(float)
        mean = filters @ (moments.patch_mean - shift) * scale
        variance = ((filters @ moments.patch_covariance) * filters).sum(1) * scale**2
        centre, spread = torch.tensor(np.stack([mean, np.sqrt(variance + norm.eps)])).to(kernel)
        gain = norm.weight / spread
        return kernel * gain[:, None], norm.bias - centre * gain

    def _per_frame(self, layer: int) -> int:
        """A convolution's steps in each frame."""
        return int(np.prod([each.conv.stride[0] for each in self.convolutions[layer:][1:]]))


def _pooled(steps: Tensor, frames: int, per_frame: int) -> Tensor:
    return steps[: frames * per_frame].reshape(frames, per_frame, -1).mean(1, dtype=torch.float32)

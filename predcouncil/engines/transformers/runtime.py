"""Load and run transformers models: their device, number format and batching."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from predcouncil.engines import hub
from predcouncil.engines.devices import best_device, is_bfloat16_cpu
from predcouncil.engines.transformers.fast_layers import fuse_activations, use_fast_matmul
from predcouncil.schemas.council import Model

_BATCH_TOKENS = 4096
# On a CPU, one more pass through a model costs about as much as this many tokens of padding.
_PADDING_TOKENS = 64


def dtype_for(model: Model, device: torch.device) -> torch.dtype:
    if model.precision != "auto":
        dtype: torch.dtype = getattr(torch, model.precision)
        return dtype
    return torch.float32 if device.type == "cpu" else torch.bfloat16


def load_small(kind: Any, model: Model) -> Any:
    """Load a model that reads short texts, in the fastest suitable number format."""
    device = best_device()
    halved = model.precision == "auto" and is_bfloat16_cpu(device)
    dtype = torch.bfloat16 if halved else dtype_for(model, device)
    network = kind.from_pretrained(
        hub.files(model), dtype=dtype, trust_remote_code=False, use_safetensors=True
    )
    return for_inference(network, device)


def for_inference(network: Any, device: torch.device) -> Any:
    fuse_activations(network)
    use_fast_matmul(network.to(device))
    return network.eval()


@torch.inference_mode()
def in_batches(
    tokenizer: Any, encoded: Any, device: torch.device, forward: Callable[[Any], torch.Tensor]
) -> list[torch.Tensor]:
    """`forward` over unpadded texts, in batches of like length. One float32 result a text, in their order."""
    lengths = [len(ids) for ids in encoded["input_ids"]]
    results: dict[int, torch.Tensor] = {}
    most_padding = _PADDING_TOKENS if device.type == "cpu" else _BATCH_TOKENS
    for batch in batches_by_length(lengths, most_padding, _BATCH_TOKENS):
        inputs = {name: [values[index] for index in batch] for name, values in encoded.items()}
        padded = tokenizer.pad(inputs, padding_side="right", return_tensors="pt").to(device)
        results.update(zip(batch, forward(padded).float().cpu(), strict=True))
    return [results[index] for index in range(len(lengths))]


def batches_by_length(lengths: Sequence[int], most_padding: float, most_tokens: float) -> Iterator[list[int]]:
    """Yield batches of indices with similar lengths, the shortest first."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padding = sum(lengths[index] - lengths[other] for other in batch)
        if batch and (padding > most_padding or lengths[index] * (len(batch) + 1) > most_tokens):
            yield batch
            batch = []
        batch.append(index)
    yield batch

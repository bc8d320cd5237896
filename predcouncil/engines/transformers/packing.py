"""Run many questions in one forward pass after a shared prefix, whose cache is never modified."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from predcouncil.engines.trie import Pack

_NAME = "packed_sdpa"
# Tokens in one pass. It bounds the memory that questions take, however many there are.
PACK_TOKENS = 1024
# Tokens of a pack whose attention to each other is computed together. The rest of its mask is nearly empty.
_BLOCK = 128


@dataclass(frozen=True)
class _Layout:
    cache: DynamicCache
    depths: Tensor
    sees: Tensor
    # Runs of queries, each with the keys that any of them sees.
    blocks: list[tuple[slice, Tensor]]


def enable_packing(network: Any) -> bool:
    """Route the network's attention through this module, if attention is all that mixes its tokens."""
    config = network.config.get_text_config(decoder=True)
    layers = DynamicCache(config=network.config).layers
    plain = (
        network.is_backend_compatible()
        and config._attn_implementation == "sdpa"
        and len(layers) == config.num_hidden_layers
        and all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers)
        and not getattr(config, "attention_chunk_size", None)
        # Latent attention caches something other than the keys that it attends to.
        and not getattr(config, "kv_lora_rank", None)
    )
    if plain:
        network.set_attn_implementation(_NAME)
    return bool(plain)


def packed_logits(network: Any, cache: DynamicCache, pack: Pack) -> Tensor:
    """The logits after each sequence of the pack, in the order of `pack.ends`."""
    tokens, depths, last, ends = (
        torch.tensor(values, device=network.device)
        for values in (pack.tokens, pack.depths, pack.last, list(pack.ends.values()))
    )
    place = torch.arange(len(tokens), device=network.device)
    sees = (place <= place[:, None]) & (place[:, None] <= last)
    runs = [slice(start, start + _BLOCK) for start in range(0, len(tokens), _BLOCK)]
    logits: Tensor = network(
        input_ids=tokens[None],
        position_ids=(depths + cache.get_seq_length())[None],
        attention_mask=sees[None, None],
        use_cache=False,
        logits_to_keep=ends,
        layout=_Layout(cache, depths, sees, [(run, place[sees[run].any(0)]) for run in runs]),
    ).logits[0]
    return logits


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """Tensors are batch × heads × tokens × width, and the result batch × tokens × heads × width."""
    layout: _Layout | None = options.pop("layout", None)
    if layout is None:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    layer: Any = layout.cache.layers[module.layer_idx]
    old_key, old_value = (
        (layer.keys, layer.values) if layer.get_seq_length() else (key[:, :, :0], value[:, :, :0])
    )
    sees, sees_old = layout.sees, None
    if layer.is_sliding:
        reach = layout.depths[:, None] - layer.sliding_window
        sees = sees & (layout.depths > reach)
        sees_old = torch.arange(-old_key.shape[2], 0, device=key.device) > reach
    scale = options.get("scaling")
    # The kernel has no gradient for the log-sum-exp that weights the two parts.
    if query.device.type == "cpu" and sees_old is None and not query.requires_grad:
        return _in_parts(query, key, value, old_key, old_value, layout, scale).transpose(1, 2), None
    if sees_old is None:
        sees_old = sees.new_ones(len(sees), old_key.shape[2])
    keys, values = torch.cat([old_key, key], 2), torch.cat([old_value, value], 2)
    whole = torch.cat([sees_old, sees], 1)[None, None]
    return sdpa_attention_forward(module, query, keys, values, whole, **options)


def _in_parts(
    query: Tensor, key: Tensor, value: Tensor, old_key: Tensor, old_value: Tensor, layout: _Layout, scale: Any
) -> Tensor:
    """Attend to the pack and to the prefix separately and combine them, so that the prefix needs no mask."""
    parts = [
        _flash(query[:, :, run], key[:, :, seen], value[:, :, seen], scale, layout.sees[run][:, seen])
        for run, seen in layout.blocks
    ]
    own, own_mass = (torch.cat(pieces, 2) for pieces in zip(*parts, strict=True))
    if not old_key.shape[2]:
        return own
    old, old_mass = _flash(query, old_key, old_value, scale)
    return torch.lerp(own, old, torch.sigmoid(old_mass - own_mass)[..., None].to(own.dtype))


def _flash(
    query: Tensor, key: Tensor, value: Tensor, scale: float | None, sees: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Attention and each query's log-sum-exp. Only this private torch operator returns the latter."""
    group = query.shape[1] // key.shape[1]
    bias = None if sees is None else torch.where(sees, 0.0, -torch.inf).to(query.dtype).repeat(group, 1)
    # Heads that share keys become more queries of one head, so that no key is repeated.
    grouped = query.reshape(1, key.shape[1], -1, query.shape[3])
    output, mass = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(
        grouped, key, value, attn_mask=bias, scale=scale
    )
    return output.reshape(query.shape), mass.reshape(query.shape[:3])


AttentionInterface.register(_NAME, _attention)
AttentionMaskInterface.register(_NAME, sdpa_mask)

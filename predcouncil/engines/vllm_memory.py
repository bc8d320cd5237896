"""Tell vLLM how much memory is its own, so that members can share a GPU."""

from collections.abc import Mapping
from typing import Any

from predcouncil.errors import MemberError
from predcouncil.schemas.council import Model

_GB = 2**30
# The driver keeps some of each GPU for itself.
_LARGEST_SHARE = 0.95
# Estimates, for each GPU, of CUDA's context, its graphs and one step's activations, and of an image's.
_WORKING_GB, _IMAGE_GB = 1.5, 1.5
# A hybrid model does not start unless its cache holds a recurrent state for each of these sequences.
# vLLM's own limit is 256 or 1,024, and a call here has a few dozen questions.
_SEQUENCES = 32
# vLLM's own limit is up to four times this, and the activations grow with it.
_STEP_TOKENS = 4096


def loaded_bytes(model: Model, config: Mapping[str, Any], stored_bytes: int) -> int:
    """The size of the weights once they are loaded. On a GPU, `auto` turns float32 into 16 bits."""
    stored_bits = 32 if (config.get("dtype") or config.get("torch_dtype")) == "float32" else 16
    return stored_bytes * (32 if model.precision == "float32" else 16) // stored_bits


def memory_options(model: Model, weight_bytes: int, device_bytes: int, *, vision: bool) -> dict[str, float]:
    """Left to size its own cache, vLLM counts whatever a neighbour allocates meanwhile as its own."""
    options: dict[str, float] = {"max_num_seqs": _SEQUENCES}
    if not vision:
        options["max_num_batched_tokens"] = _STEP_TOKENS
    if model.memory_gb is None:
        return options
    share = min(model.memory_gb * _GB / model.gpus, _LARGEST_SHARE * device_bytes)
    usable = share - (_WORKING_GB + _IMAGE_GB * vision) * _GB
    cache = int(usable - weight_bytes / model.gpus)
    if cache <= 0:
        raise MemberError(
            f"Model {model.model!r} has {share / _GB:.1f} GB on each GPU, and needs "
            f"{(share - cache) / _GB:.1f} GB before any cache. Raise `memory_gb` or `gpus`."
        )
    # With the cache's size given, this fraction only decides how much must be free at the start.
    return options | {"kv_cache_memory_bytes": cache, "gpu_memory_utilization": usable / device_bytes}

"""The device and number format in which transformers runs a model."""

import torch

from predcouncil.schemas.council import Model


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def dtype_for(model: Model, device: torch.device) -> torch.dtype:
    if model.precision in ("float32", "bfloat16", "float16"):
        dtype: torch.dtype = getattr(torch, model.precision)
        return dtype
    return torch.float32 if device.type == "cpu" else torch.bfloat16

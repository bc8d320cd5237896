"""Choose torch's device and number format."""

import torch


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def is_bfloat16_cpu(device: torch.device) -> bool:
    """Whether this is a CPU with native bfloat16, which is fast there and slow on any other CPU."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))

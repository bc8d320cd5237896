"""Matrix multiplication. On AMD processors torch's BLAS does not use AVX-512, and oneDNN is twice as fast."""

import torch
from torch import Tensor

_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


def matmul(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """a @ b + bias, with no gradient."""
    if _ONEDNN and a.is_cpu and a.dtype == torch.float32 and a.numel() and b.numel():
        result: Tensor = torch.ops.mkldnn._linear_pointwise(a, b.T, bias, "none", [], "")
        return result
    return a @ b if bias is None else torch.addmm(bias, a, b)

"""Changes to a loaded network that save time and leave its function as it is."""

import torch
from transformers.activations import NewGELUActivation


def take_shortcuts(network: torch.nn.Module) -> None:
    for module in list(network.modules()):
        for name, child in list(module.named_children()):
            if isinstance(child, NewGELUActivation):
                # One kernel, where T5 spells the same function out in eight.
                setattr(module, name, torch.nn.GELU("tanh"))
            elif name in ("query_proj", "key_proj") and getattr(module, "relative_attention", False):
                rows = 2 * int(module.pos_ebd_size)  # type: ignore[arg-type]
                setattr(module, name, _PositionsOnce(child, rows))


class _PositionsOnce(torch.nn.Module):
    """DeBERTa projects its whole table of positions in every pass, which costs more than a sentence does."""

    def __init__(self, projection: torch.nn.Module, rows: int) -> None:
        super().__init__()
        self.projection, self.rows = projection, rows
        self.known: tuple[torch.Tensor, torch.Tensor] | None = None

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        if self.known and torch.equal(states, self.known[0]):
            return self.known[1]
        projected: torch.Tensor = self.projection(states)
        if states.shape[:2] == (1, self.rows):
            self.known = states, projected
        return projected

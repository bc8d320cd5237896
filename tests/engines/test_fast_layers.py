from copy import deepcopy

import torch
from transformers.pytorch_utils import Conv1D

from predcouncil.engines.transformers.fast_layers import use_fast_matmul


@torch.no_grad()
def test_replaced_layers_share_their_weights_and_give_the_same_outputs():
    layers = [torch.nn.Linear(4, 6), Conv1D(5, 6), torch.nn.Linear(5, 3, bias=False)]
    network = torch.nn.Sequential(*layers)
    original, inputs = deepcopy(network), torch.randn(2, 7, 4)
    use_fast_matmul(network)
    assert all(new is not old and new.weight is old.weight for new, old in zip(network, layers, strict=True))
    assert (network[0].in_features, network[1].nf) == (4, 5)
    torch.testing.assert_close(network(inputs), original(inputs))

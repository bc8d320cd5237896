"""The predictive-coding unit against closed forms and autograd."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from predcouncil.agents.imlepp.readouts import Categorical, Divisive, Factored, Gaussian
from predcouncil.agents.imlepp.unit import Channel, DescentConfig, Unit

READOUTS = [
    Gaussian(5, torch.tensor([0.5, 1.0, 2.0, 4.0, 8.0])),
    Categorical(5),
    Categorical(5, Divisive(3.0, 0.5)),
    Factored((2, 3)),
    Factored((2, 3), Divisive()),
]


def targets(readout, rows):
    if isinstance(readout, Gaussian):
        return torch.randn(rows, readout.size).double()
    sizes = getattr(readout, "sizes", [readout.size])
    return torch.cat([torch.eye(size)[torch.randint(size, (rows,))] for size in sizes], -1).double()


def case(readout, hidden, rows=6):
    torch.manual_seed(0)
    unit = Unit(4, {"a": Channel(4, readout, hidden, 2.0), "b": Channel(4, Gaussian(3), hidden[:1])}).double()
    observed = {"a": targets(readout, rows), "b": torch.randn(rows, 3).double()}
    return unit, torch.randn(rows, 4).double(), observed


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(1, 5), st.integers(1, 5))
def test_inference_reaches_the_closed_form_gaussian_posterior(seed, latent, sensed):
    torch.manual_seed(seed)
    precisions = {name: torch.rand(sensed).double() * 4 + 0.1 for name in "ab"}
    channels = {name: Channel(latent, Gaussian(sensed, precisions[name])) for name in "ab"}
    unit = Unit(latent, channels).double()
    prior, prior_precision = torch.randn(3, latent).double(), torch.rand(latent).double() + 0.5
    observed = {name: torch.randn(3, sensed).double() for name in "ab"}
    gains = {"a": torch.ones(3), "b": torch.tensor([0.0, 0.5, 2.0])}
    descent = DescentConfig(2000, 1e-9, momentum=0.6)
    unit_state = unit.infer(prior, observed, prior_precision=prior_precision, gains=gains, descent=descent)
    for row in range(3):
        precision, pull = np.diag(prior_precision.numpy()), (prior_precision * prior[row]).numpy()
        for name, channel in channels.items():
            weight = channel.links[0].weight.detach().numpy()
            weighted = weight.T * (gains[name][row] * precisions[name]).numpy()
            precision, pull = precision + weighted @ weight, pull + weighted @ observed[name][row].numpy()
        np.testing.assert_allclose(unit_state.latent[row], np.linalg.solve(precision, pull), atol=1e-7)


@pytest.mark.parametrize("hidden", [(), (6, 3)])
@pytest.mark.parametrize("readout", READOUTS)
def test_local_updates_match_autograd(readout, hidden):
    unit, prior, observed = case(readout, hidden)
    unit_state = unit.infer(
        prior, observed, gains={"a": torch.rand(6)}, prior_precision=0.7, descent=DescentConfig(3)
    )
    unit_state = unit_state.moved([state.clone().requires_grad_() for state in unit_state.states])
    by_state = torch.autograd.grad(unit.energy(unit_state).sum(), unit_state.states)
    torch.testing.assert_close(unit.state_gradients(unit_state), list(by_state))
    before = [parameter.detach().clone() for parameter in unit.parameters()]
    by_weight = torch.autograd.grad(unit.energy(unit_state).mean(), list(unit.parameters()))
    unit.learn(unit_state, rate=0.1)
    for parameter, old, gradient in zip(unit.parameters(), before, by_weight, strict=True):
        torch.testing.assert_close(parameter.detach(), old - 0.1 * gradient)


@pytest.mark.parametrize("hidden", [(), (6, 3)])
@pytest.mark.parametrize("readout", READOUTS)
def test_the_default_step_always_lowers_the_energy(readout, hidden):
    unit, prior, observed = case(readout, hidden)
    gains = {"a": torch.tensor([0.0, 0.01, 1.0, 1.0, 30.0, 1000.0])}
    beliefs = [
        unit.infer(prior, observed, gains=gains, descent=DescentConfig(steps)) for steps in (0, 1, 2, 5, 20)
    ]
    energies = torch.stack([unit.energy(unit_state) for unit_state in beliefs])
    assert (energies.diff(dim=0) <= 1e-12).all()
    assert (energies[-1] < energies[0]).all()


def test_a_row_settles_the_same_alone_and_in_a_batch():
    unit, prior, observed = case(Categorical(5), ())
    together = unit.infer(prior, observed, descent=DescentConfig(500))
    alone = unit.infer(
        prior[2], {name: rows[2] for name, rows in observed.items()}, descent=DescentConfig(500)
    )
    assert len(together.steps.unique()) > 1
    assert alone.steps == together.steps[2] < 500
    torch.testing.assert_close(alone.latent, together.latent[2])


def test_with_no_attention_the_state_is_the_prediction():
    unit, prior, observed = case(Categorical(5), (6,))
    for unit_state in (unit.infer(prior, {}), unit.infer(prior, observed, gains={"a": 0.0, "b": 0.0})):
        assert torch.equal(unit_state.latent, prior)
        assert not unit_state.steps.any()


def test_divisive_normalisation_is_the_power_law():
    drive = torch.tensor([-200.0, -1.0, 0.5, 3.0]).double()
    rates = np.log1p(np.exp(drive.numpy()))
    readout = Categorical(4, Divisive(3.0, 0.5))
    np.testing.assert_allclose(readout.expected(drive), rates**3 / (0.5**3 + (rates**3).sum()), rtol=1e-9)
    assert readout.error(drive.float(), torch.eye(4)[0]).isfinite().all()


def test_online_learning_finds_the_plane_that_the_data_lie_in():
    torch.manual_seed(0)
    unit, mixing = (
        Unit(2, {"a": Channel(2, Gaussian(6, 10.0)), "b": Channel(2, Gaussian(1))}),
        torch.randn(2, 6),
    )
    untouched, errors = unit.channels["b"].links[0].weight.detach().clone(), []
    for _ in range(100):
        seen = torch.randn(8, 2) @ mixing
        unit_state = unit.infer(
            torch.zeros(8, 2), {"a": seen, "b": torch.zeros(8, 1)}, descent=DescentConfig(15)
        )
        errors.append((unit.generate(unit_state.latent, "a") - seen).square().mean().item())
        unit.learn(unit_state, 0.02, only=["a"])
    assert np.mean(errors[-10:]) < 0.02 * errors[0]
    assert torch.equal(unit.channels["b"].links[0].weight, untouched)

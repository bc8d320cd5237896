"""The hub against the closed-form posterior of its own weights."""

import pytest
import torch

from predcouncil.agents.imlepp.hub import Hub, Spoke
from predcouncil.agents.imlepp.unit import DescentConfig

SPOKES = {"fast": Spoke(3, 4.0), "slow": Spoke(2, 9.0, fade=0.5)}


def posterior(hub, prior, reports, gains):
    precision, pull = torch.eye(hub.unit.size), prior
    for name, report in reports.items():
        link, weight = hub.unit.channels[name].links[0], gains[name] * SPOKES[name].precision
        precision = precision + weight * link.weight.T @ link.weight
        pull = pull + weight * (report - link.bias) @ link.weight
    return torch.linalg.solve(precision, pull.T).T


@pytest.fixture
def hub():
    torch.manual_seed(0)
    return Hub(4, SPOKES, retention=0.6, descent=DescentConfig(500, 1e-4, momentum=0.7))


def test_spokes_report_at_their_own_rates_and_are_never_changed(hub):
    state, word = hub.begin(5), torch.randn(5, 2)
    for tick in range(4):
        frame = torch.randn(5, 3)
        said = {"fast": frame.clone(), "slow": word.clone()}
        expected = posterior(hub, 0.6 * state.latent, said, {"fast": 1, "slow": 0.5**tick})
        state = hub.update(state, {"fast": frame} if tick else {"fast": frame, "slow": word})
        torch.testing.assert_close(state.latent, expected, atol=1e-3, rtol=0)
        assert torch.equal(frame, said["fast"])
        assert torch.equal(word, said["slow"])


def test_a_row_whose_gain_is_zero_hears_nothing_of_that_spoke(hub):
    frame, word = torch.randn(2, 3), torch.randn(2, 2)
    mixed = hub.settle({"fast": frame, "slow": word}, {"slow": torch.tensor([1.0, 0.0])})
    both, alone = hub.settle({"fast": frame[:1], "slow": word[:1]}), hub.settle({"fast": frame[1:]})
    torch.testing.assert_close(mixed.latent, torch.cat([both.latent, alone.latent]), atol=1e-3, rtol=0)


def test_a_trained_hub_expects_of_one_spoke_what_another_reports():
    torch.manual_seed(0)
    cause = torch.randn(600, 2)
    fast, slow = cause @ torch.tensor([[1.0, 0, 0.7], [0, 1, -0.7]]), cause.flip(1) + 1
    hub = Hub(4, SPOKES).fit({"fast": fast[:500], "slow": slow[:500]}, steps=80)
    expected = hub.expects(hub.settle({"fast": fast[500:]}), "slow")
    assert (expected - slow[500:]).square().mean() < 0.1

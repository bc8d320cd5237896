"""The Hopfield store, the write gate, the amygdala and the store of object models."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from predcouncil.agents.imlepp.central.episodes import EpisodicMemory, hopfield_energy, hopfield_weights
from predcouncil.agents.imlepp.central.object_models import ObjectModels
from predcouncil.agents.imlepp.central.spokes import Amygdala, vision_input
from predcouncil.agents.imlepp.energy import Energy


@given(st.integers(0, 1000), st.floats(0.1, 30))
def test_the_update_is_a_step_down_the_energy(seed, beta):
    torch.manual_seed(seed)
    patterns, states = torch.randn(12, 5).double(), torch.randn(4, 5).double().requires_grad_()
    before = hopfield_energy(states, patterns, beta)
    updated = hopfield_weights(states, patterns, beta) @ patterns
    torch.testing.assert_close(states - updated, torch.autograd.grad(before.sum(), states)[0])
    assert (hopfield_energy(updated, patterns, beta) <= before + 1e-9).all()


def test_far_more_patterns_than_units_come_back_from_half_of_their_units():
    torch.manual_seed(0)
    patterns, store = torch.randn(300, 24), EpisodicMemory(300)
    for source, pattern in enumerate(patterns):
        store.experience(pattern[None], torch.tensor([9.0]), source)
    states, episodes = store.recall(patterns[:, :12] + 0.1 * torch.randn(300, 12), store.patterns[:, :12])
    torch.testing.assert_close(states, patterns)
    assert [each.source for each in episodes] == list(range(300))


def test_an_episode_runs_from_one_signal_to_the_next_and_the_weakest_makes_room():
    store, states = EpisodicMemory(capacity=2, longest=3), torch.arange(10.0)[:, None]
    store.experience(states, torch.tensor([0, 5, 0, 9, 0, 0, 0, 0, 1, 0.0]), 0)
    assert [each.states[:, 0].tolist() for each in store.kept] == [[1, 2], [3, 4, 5]]
    store.experience(states, torch.zeros(10), 1)
    store.experience(states, 7 * (states[:, 0] == 9), 2)
    assert [(each.source, each.strength) for each in store.kept] == [(0, 9), (2, 7)]


def test_the_amygdala_learns_each_colours_mean_reward():
    torch.manual_seed(0)
    kinds, rewards, amygdala = torch.randint(7, (300,)), torch.linspace(-1, 1, 7), Amygdala("cpu")
    amygdala.condition(
        vision_input(torch.eye(7)[kinds], torch.randn(300, 4)), torch.normal(rewards[kinds], 0.2)
    )
    valence = amygdala.valence(vision_input(torch.eye(7), torch.zeros(7, 4)))[:, 0]
    torch.testing.assert_close(valence, rewards, atol=0.15, rtol=0)


def test_a_model_is_adapted_under_its_own_appearance_and_changes_with_each_recall():
    torch.manual_seed(0)
    general, views, red = Energy(2, 3, wells=1, hidden=8), torch.randn(50, 3), torch.eye(7)[0]
    memory, before = ObjectModels(general), general(views).centre.clone()
    errors = []
    for _ in range(2):
        memory.adapt(red, torch.full((50, 2), 2.0), views, seed=0)
        errors.append((memory.models[-1](views).centre - 2).abs().mean())
    assert memory.nearest(torch.eye(7)).tolist() == [1, 0, 0, 0, 0, 0, 0]
    assert len(memory.models) == 2
    assert errors[1] < errors[0] < (before - 2).abs().mean()
    assert torch.equal(general(views).centre, before)

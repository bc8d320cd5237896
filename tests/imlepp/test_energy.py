"""The energy and its sampler, against SciPy, autograd and what is known of mixtures and double wells."""

from itertools import islice

import numpy as np
import pytest
import torch
from scipy import integrate, special, stats

from predcouncil.agents.imlepp.energy import Energy, Landscape, train_energy
from predcouncil.agents.imlepp.sampler import anneal, langevin
from predcouncil.analysis.imlepp.dwell import kramers_slope, switch_rate

WEIGHTS = torch.tensor([0.5, 0.35, 0.15])
CENTRES = torch.tensor([[1.0, 1.0], [-1.2, 0.3], [0.4, -1.3]])
WIDTHS = torch.tensor([[0.2, 0.1], [0.1, 0.15], [0.25, 0.25]])
MIXTURE = Landscape(WEIGHTS.log()[:, None], CENTRES[..., None], WIDTHS.square()[..., None])


@pytest.fixture
def generator():
    return torch.Generator().manual_seed(0)


def nearest(samples):
    return torch.cdist(samples, CENTRES).argmin(1)


def shares(samples):
    return (nearest(samples).bincount(minlength=3) / len(samples)).tolist()


def test_the_energy_is_the_negative_log_density_at_any_noise(generator):
    states = torch.randn(50, 2, generator=generator)
    for noise in (0.0, 0.7):
        wells = [
            stats.multivariate_normal(centre, np.diag(width**2 + noise**2)).logpdf(states.numpy())
            for centre, width in zip(CENTRES.numpy(), WIDTHS.numpy(), strict=True)
        ]
        expected = -special.logsumexp(wells, axis=0, b=WEIGHTS.numpy()[:, None])
        assert MIXTURE.blurred(noise).energy(states).numpy() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("size", "wells", "rows"), [(1, 1, 1), (2, 8, 2), (5, 3, 40)])
def test_the_gradient_is_autograds(generator, size, wells, rows):
    landscape = Energy(size, 4, wells).double()(torch.randn(rows, 4, generator=generator).double())
    states = (3 * torch.randn(rows, size, generator=generator).double()).requires_grad_()
    (expected,) = torch.autograd.grad(landscape.energy(states).sum(), states)
    torch.testing.assert_close(landscape.gradient()(states), expected)


def test_annealing_recovers_a_known_mixture_within_three_points(generator):
    samples = anneal(MIXTURE.repeated(8000), generator)
    assert shares(samples) == pytest.approx(WEIGHTS.tolist(), abs=0.03)
    for well, widths in enumerate(WIDTHS):
        assert samples[nearest(samples) == well].std(0).tolist() == pytest.approx(widths.tolist(), rel=0.1)


def test_a_wide_well_keeps_its_width_beside_a_narrow_one_however_many_the_levels(generator):
    centres, variances = torch.tensor([[-3.0, 3], [0.01, 0.09]])[..., None, None]
    wells = Landscape(torch.full((2, 1), 0.5).log(), centres, variances).repeated(8000)
    samples = anneal(wells, generator, levels=200, steps=2)
    assert samples[samples > 0].var() == pytest.approx(0.09, rel=0.1)


def test_a_warm_start_keeps_its_well_unless_the_noise_is_high(generator):
    start = CENTRES[2].expand(2000, 2)
    assert shares(anneal(MIXTURE, generator, start=start, noise=0.1))[2] > 0.99
    assert shares(anneal(MIXTURE, generator, start=start))[2] == pytest.approx(0.15, abs=0.04)


def test_denoising_learns_the_mixture_that_each_condition_has(generator):
    conditions = torch.tensor([[1.0], [-1.0]])
    weights = torch.stack([WEIGHTS, WEIGHTS.flip(0)])
    wells = torch.multinomial(weights, 20_000, replacement=True, generator=generator).flatten()
    states = torch.normal(CENTRES[wells], WIDTHS[wells], generator=generator)
    energy = train_energy(states, conditions.repeat_interleave(20_000, 0), hidden=16, steps=500, batch=1024)
    samples = anneal(energy(conditions).repeated(5000), generator).view(2, 5000, 2)
    for each, expected in zip(samples, weights, strict=True):
        assert shares(each) == pytest.approx(expected.tolist(), abs=0.03)


def test_escape_from_a_double_well_has_kramers_slope_and_the_exact_rate(generator):
    barrier, step, thinning, chains = 2.0, 0.005, 10, 300
    temperatures = np.array([0.4, 0.5, 0.65])
    each = torch.tensor(temperatures).float().repeat_interleave(chains)[:, None]
    path = langevin(lambda x: 4 * barrier * x * (x * x - 1), torch.ones_like(each), step, generator, each)
    trace = torch.cat(list(islice(path, 0, 16_000, thinning)), 1).T.numpy()
    rates = switch_rate(trace, threshold=0.9).reshape(3, chains).mean(1) / (step * thinning)
    assert kramers_slope(temperatures, rates) == pytest.approx(barrier, rel=0.15)

    # The mean first-passage time, by quadrature.
    x = np.linspace(-2.5, 0.9, 2000)
    boltzmann = np.exp(-barrier * (x**2 - 1) ** 2 / temperatures[:, None])
    behind = integrate.cumulative_trapezoid(boltzmann, x, initial=0)
    passage = integrate.trapezoid((behind / boltzmann)[:, x > -0.9], x[x > -0.9]) / temperatures
    assert rates == pytest.approx(1 / passage, rel=0.15)


def test_a_checkpoint_and_a_seed_give_the_same_samples():
    before = torch.get_rng_state()
    energy, conditions = Energy(3, 2, seed=4), torch.eye(2)
    copy = Energy.from_arrays(energy.arrays("part."), "part.")
    first, second = (anneal(each(conditions), torch.Generator().manual_seed(1)) for each in (energy, copy))
    assert torch.equal(first, second)
    assert torch.equal(before, torch.get_rng_state())

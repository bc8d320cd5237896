import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from predcouncil.analysis.arrays import UndefinedError
from predcouncil.analysis.literature.ellipsoid import enclosing_ellipsoid, enclosing_volumes
from predcouncil.analysis.literature.temperature import dispersion, temperature
from tests.maps import glossary_of, random_scores

dimensions, seeds = st.integers(1, 6), st.integers(0, 10_000)


def ball(d):
    return math.pi ** (d / 2) / math.gamma(d / 2 + 1)


def reach(ellipsoid, points):
    offsets = points - ellipsoid.centre
    return np.einsum("pd,dp->p", offsets, np.linalg.solve(ellipsoid.shape, offsets.T))


@given(dimensions, st.integers(0, 300), st.sampled_from(["normal", "grid", "sphere"]), seeds)
def test_every_point_is_inside_and_the_volume_is_certified(d, extra, kind, seed):
    points = np.random.default_rng(seed).normal(size=(3 * d + 3 + extra, d))
    if kind == "grid":
        points = np.vstack([points.round().clip(-1, 1), np.eye(d), np.zeros(d)])
    elif kind == "sphere" and d > 1:
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    found = enclosing_ellipsoid(points)
    assert reach(found, points).max() == pytest.approx(1, abs=1e-9)
    assert found.gap <= 1e-6
    assert found.volume == pytest.approx(ball(d) * math.sqrt(np.linalg.det(found.shape)), rel=1e-9)


@given(dimensions, st.integers(1, 60), seeds)
def test_volume_scales_with_the_determinant(d, extra, seed):
    rng = np.random.default_rng(seed)
    points, matrix = rng.normal(size=(d + extra, d)), rng.normal(size=(d, d)) * 10.0 ** rng.integers(-3, 2, d)
    moved = enclosing_ellipsoid(points @ matrix + rng.normal(size=d))
    assert moved.volume == pytest.approx(
        enclosing_ellipsoid(points).volume * abs(np.linalg.det(matrix)), rel=1e-6
    )


@given(dimensions, st.booleans(), seeds)
def test_a_known_ellipsoid_comes_back(d, cube, seed):
    rng = np.random.default_rng(seed)
    # The corners of a cube, or of a cross-polytope, hold up the unit ball.
    shell = (
        np.array(list(product([-1, 1], repeat=d))) / math.sqrt(d)
        if cube
        else np.vstack([np.eye(d), -np.eye(d)])
    )
    inside = rng.uniform(-0.9, 0.9, (40, d)) / math.sqrt(d)
    matrix, centre = np.linalg.qr(rng.normal(size=(d, d)))[0] * rng.uniform(0.1, 2, d), rng.normal(size=d)
    found = enclosing_ellipsoid(np.vstack([inside, shell]) @ matrix.T + centre)
    assert found.volume == pytest.approx(ball(d) * abs(np.linalg.det(matrix)), rel=1e-6)
    np.testing.assert_allclose(found.centre, centre, atol=1e-4)
    np.testing.assert_allclose(found.shape, matrix @ matrix.T, atol=1e-4)


@settings(max_examples=8)
@given(st.integers(2, 3), seeds)
def test_against_a_general_solver_on_the_primal_problem(d, seed):
    points, lower = np.random.default_rng(seed).normal(size=(20, d)), np.tril_indices(d)

    def root(x):
        matrix = np.zeros((d, d))
        matrix[lower] = x[d:]
        return matrix

    best = minimize(
        lambda x: -np.log(np.abs(np.diag(root(x)))).sum(),
        np.concatenate([np.zeros(d), np.eye(d)[lower] / 5]),
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda x: 1 - ((points @ root(x) - x[:d]) ** 2).sum(1)},
        options={"ftol": 1e-12, "maxiter": 500},
    )
    assert enclosing_ellipsoid(points).volume == pytest.approx(ball(d) * math.exp(best.fun), rel=1e-6)


def test_the_outermost_points_may_be_flat():
    rng = np.random.default_rng(0)
    points = np.vstack([np.repeat(rng.normal(size=(2, 3)) * 50, 40, axis=0), rng.normal(size=(2000, 3))])
    assert reach(enclosing_ellipsoid(points), points).max() == pytest.approx(1, abs=1e-9)


def test_a_batch_equals_its_clouds_alone():
    clouds = np.random.default_rng(1).normal(size=(30, 80, 3))
    clouds[4, :, 2] = clouds[4, :, 0]
    alone = [np.nan if i == 4 else enclosing_ellipsoid(cloud).volume for i, cloud in enumerate(clouds)]
    np.testing.assert_allclose(enclosing_volumes(clouds), alone, rtol=1e-6)


@pytest.mark.parametrize(
    ("points", "reason"),
    [
        (np.eye(3), "at least 4 studies"),
        (np.full((9, 3), 0.1), "flat"),
        (np.zeros((9, 1)), "flat"),
        (np.random.default_rng(0).random((9, 2)) @ [[1, 0, 0.3], [0, 1, 0.7]] + 0.1, "flat"),
    ],
)
def test_no_volume_is_undefined(points, reason):
    with pytest.raises(UndefinedError, match=reason):
        temperature(points)


def test_temperature_counts_placed_studies_only():
    assert temperature(np.array([[-0.5], [np.nan], [0.0], [0.4]])) == pytest.approx(0.9 / 3)


@pytest.mark.parametrize("seed", range(4))
def test_the_range_with_one_study_dropped_equals_trying_each(seed):
    scores = random_scores(glossary_of(3, 0), 6 + 5 * seed, 2, density=1, seed=seed)
    each = [temperature(np.delete(scores.positions[:, 0], s, axis=0)) for s in range(len(scores.studies))]
    found = dispersion(scores, 0)
    assert (found.low, found.high) == pytest.approx((min(each), max(each)), rel=1e-6)

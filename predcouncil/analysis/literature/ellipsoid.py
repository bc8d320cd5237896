"""The minimum-volume enclosing ellipsoid, in any number of dimensions, with a certificate.

Its dual is a D-optimal design: put weights u on the points so as to maximise the determinant of their
covariance Σ(u). Any weights give two bounds. No enclosing ellipsoid is smaller than the one with matrix
d·Σ(u), and the one with matrix ρ·Σ(u) encloses everything, where ρ is the largest squared Mahalanobis
distance. We return the second once its volume is within `TOLERANCE` of the first.
"""

import math
from dataclasses import dataclass

import numpy as np

from predcouncil.analysis.arrays import Floats, Ints, Mask, UndefinedError

TOLERANCE = 1e-7
# A point cloud this thin, relative to its coordinates, is flat apart from rounding.
_FLAT = 1e-9
_NEWTON_STEPS = 200


@dataclass(frozen=True)
class Ellipsoid:
    """The points x with (x - centre)ᵀ shape⁻¹ (x - centre) ≤ 1."""

    centre: Floats
    shape: Floats
    volume: float
    gap: float  # The volume exceeds the least possible by at most this fraction.
    support: Ints  # The points that hold it up. Dropping any other leaves it as it is.


def enclosing_ellipsoid(points: Floats) -> Ellipsoid:
    """The ellipsoid of (point, dimension). Raises UndefinedError if the points span no volume."""
    count, dimensions = points.shape
    if count <= dimensions:
        raise UndefinedError(
            f"It needs at least {dimensions + 1} studies placed on every hypothesis, and has {count}."
        )
    white, spreads, solid = _whiten(points[None])
    if not solid[0]:
        raise UndefinedError("The studies lie flat (at one point, on a line or in a plane): no volume.")
    weights = _optimal_weights(white)
    reach = _mahalanobis(white, weights)[0].max()
    centre = weights[0] @ points
    return Ellipsoid(
        centre=centre,
        shape=reach * (weights[0] * (points - centre).T) @ (points - centre),
        volume=float(_volumes(white, weights, spreads)[0]),
        gap=max(float(_gap(reach, dimensions)), 0.0),
        support=np.flatnonzero(weights[0] > 1e-6 / count),
    )


def enclosing_volumes(clouds: Floats) -> Floats:
    """The volumes of many clouds at once, (cloud, point, dimension). NaN for a flat one."""
    volumes = np.full(len(clouds), np.nan)
    if clouds.shape[1] > clouds.shape[2]:
        white, spreads, solid = _whiten(clouds)
        volumes[solid] = _volumes(white[solid], _optimal_weights(white[solid]), spreads[solid])
    return volumes


def _whiten(clouds: Floats) -> tuple[Floats, Floats, Mask]:
    """Whiten the clouds for good conditioning. The optimal weights do not change under an affine map."""
    white, spreads, _ = np.linalg.svd(clouds - clouds.mean(1, keepdims=True), full_matrices=False)
    root = math.sqrt(clouds.shape[1])
    return white * root, spreads / root, spreads[:, -1] / root > _FLAT * np.abs(clouds).max(axis=(1, 2))


def _volumes(white: Floats, weights: Floats, spreads: Floats) -> Floats:
    half = white.shape[2] / 2
    ball = math.pi**half / math.gamma(half + 1)
    distances, covariance = _mahalanobis(white, weights)
    return np.asarray(ball * distances.max(1) ** half * np.sqrt(np.linalg.det(covariance)) * spreads.prod(1))


def _mahalanobis(clouds: Floats, weights: Floats) -> tuple[Floats, Floats]:
    centred = clouds - weights[:, None] @ clouds
    covariance = (centred.mT * weights[:, None]) @ centred
    return np.einsum("cpd,cpd->cp", centred @ np.linalg.inv(covariance), centred), covariance


def _gap(reach: Floats, dimensions: int) -> Floats:
    return np.asarray((reach / dimensions) ** (dimensions / 2) - 1)


def _optimal_weights(white: Floats) -> Floats:
    """Solve on the outermost points, and take in more until the certificate holds for all of them."""
    clouds, count, dimensions = white.shape
    weights = np.full((clouds, count), 1 / count)
    priority = np.einsum("cpd,cpd->cp", white, white)
    priority[np.arange(clouds)[:, None], _spanning_points(white)] = np.inf
    todo, size = np.arange(clouds), 5 * (dimensions + 1)
    while len(todo):
        chosen = np.argsort(-priority[todo], axis=1)[:, :size]
        weights[todo] = 0
        weights[todo[:, None], chosen] = _interior_point(white[todo[:, None], chosen])
        if size >= count:
            break
        priority[todo] = _mahalanobis(white[todo], weights[todo])[0]
        todo_next = todo[_gap(priority[todo].max(1), dimensions) > TOLERANCE]
        priority[todo[:, None], chosen] = np.inf
        todo, size = todo_next, size + max(2 * (dimensions + 1), size // 4)
    return weights


def _spanning_points(white: Floats) -> Ints:
    """The two extremes along each of d independent directions (Kumar and Yildirim 2005): never flat."""
    rows, rest, chosen = np.arange(len(white)), white, []
    for _ in range(white.shape[2]):
        farthest = rest[rows, np.einsum("cpd,cpd->cp", rest, rest).argmax(1)]
        along = np.einsum("cpd,cd->cp", rest, farthest)
        chosen += [along.argmax(1), along.argmin(1)]
        span = rest[rows, chosen[-2]] - rest[rows, chosen[-1]]
        span /= np.linalg.norm(span, axis=1, keepdims=True)
        rest = rest - (rest @ span[:, :, None]) * span[:, None]
    return np.stack(chosen, axis=1)


def _interior_point(clouds: Floats) -> Floats:
    """Primal-dual Newton steps on  max log det(Σ uᵢqᵢqᵢᵀ) - (d + 1)·Σ uᵢ,  u ≥ 0,  with q = (x, 1)."""
    total, count, dimensions = clouds.shape
    lifted = np.concatenate([clouds, np.ones((total, count, 1))], axis=2)
    weights, todo, diagonal = np.empty((total, count)), np.arange(total), np.arange(count)
    u, slack = np.full((total, count), 1 / count), np.ones((total, count))
    for _ in range(_NEWTON_STEPS):
        kernel = lifted @ np.linalg.inv((lifted.mT * u[:, None]) @ lifted) @ lifted.mT
        leverage = kernel[:, diagonal, diagonal]
        done = _gap(leverage.max(1) * u.sum(1) - 1, dimensions) <= TOLERANCE / 2
        weights[todo[done]] = u[done] / u[done].sum(1, keepdims=True)
        if done.all():
            return weights
        if done.any():
            todo, lifted, kernel = todo[~done], lifted[~done], kernel[~done]
            leverage, u, slack = leverage[~done], u[~done], slack[~done]
        barrier = 0.1 * (u * slack).mean(1, keepdims=True)
        kernel *= kernel
        kernel[:, diagonal, diagonal] += slack / u
        du = np.linalg.solve(kernel, (leverage - dimensions - 1 + barrier / u)[..., None])[..., 0]
        dslack = (barrier - slack * du) / u - slack
        step = 0.99 / np.maximum(np.maximum(-du / u, -dslack / slack).max(1, keepdims=True), 0.99)
        u, slack = u + step * du, slack + step * dslack
    raise ArithmeticError("the enclosing ellipsoid could not be certified")

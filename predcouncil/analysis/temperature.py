"""Hypothesis-space temperature (Nejat et al. 2026, equation 3.4)."""

from predcouncil.analysis.arrays import Floats, defined
from predcouncil.analysis.ellipsoid import enclosing_ellipsoid


def placed(points: Floats) -> Floats:
    """The rows of (study, hypothesis) that have every coordinate."""
    return points[defined(points).all(axis=1)]


def temperature(points: Floats) -> float:
    """Equation 3.4: the volume of the least enclosing ellipsoid, per fully placed study."""
    cloud = placed(points)
    return enclosing_ellipsoid(cloud).volume / len(cloud)

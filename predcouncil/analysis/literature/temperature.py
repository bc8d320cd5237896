"""Hypothesis-space temperature (Nejat et al. 2026, equation 3.4), its uncertainty, and its test."""

from collections.abc import Sequence

import numpy as np

from predcouncil.analysis.arrays import Floats, Mask, defined, mean, standard_error
from predcouncil.analysis.literature.ellipsoid import TOLERANCE, enclosing_ellipsoid, enclosing_volumes
from predcouncil.analysis.literature.reasons import NO_SCORE, Reasons
from predcouncil.analysis.literature.scores import Scores
from predcouncil.schemas.metrics import Cloud, Dispersion, Envelope

# Each swap solves two ellipsoids, which is far slower than a shuffle of the table.
MOST_SWAPS = 1000
_BATCH_POINTS = 20_000


def placed(points: Floats) -> Floats:
    """The studies of (study, ...) that have every coordinate."""
    return points[is_placed(points)]


def is_placed(points: Floats) -> Mask:
    return np.asarray(defined(points).all(axis=tuple(range(1, points.ndim))))


def temperature(points: Floats) -> float:
    """Equation 3.4: the volume of the least enclosing ellipsoid of (study, hypothesis), per placed study."""
    return enclosing_ellipsoid(placed(points)).volume / len(placed(points))


def cloud(points: Floats, hypotheses: Sequence[str]) -> Cloud:
    reasons, count = Reasons(), len(placed(points))
    means = {
        hypothesis: reasons.unless_nan(f"means.{hypothesis}", value, NO_SCORE)
        for hypothesis, value in zip(hypotheses, mean(points, axis=0), strict=True)
    }
    if not (found := reasons.attempt("temperature", enclosing_ellipsoid, placed(points))):
        return reasons.record(Cloud, reasons["temperature"], placed=count, means=means)
    envelope = Envelope(
        centre=found.centre.tolist(), shape=found.shape.tolist(), volume=found.volume, gap=found.gap
    )
    return Cloud(placed=count, temperature=found.volume / count, ellipsoid=envelope, means=means)


def dispersion(scores: Scores, context: int) -> Dispersion:
    """One context's temperature, with each study dropped in turn and by each member alone.

    A bootstrap would be wrong here: a resample's ellipsoid is never larger than the data's.
    """
    points = scores.positions[:, context]
    whole = cloud(points, scores.glossary.hypothesis_ids)
    reasons = Reasons(whole.reasons)
    by_member = {
        model: reasons.attempt(f"by_member.{model}", temperature, scores.means[:, m, context])
        for m, model in enumerate(scores.models)
    }
    members = np.array(list(by_member.values()), dtype=float)
    few = "Too few members place enough studies on their own."
    dropped = _with_one_dropped(placed(points)) if whole.ellipsoid else np.array([np.nan])
    return reasons.record(
        Dispersion,
        whole.reasons.get("temperature", "With one study dropped, the rest may span no volume."),
        **{name: value for name, value in whole if name != "reasons"},
        low=dropped.min(),
        high=dropped.max(),
        by_member=by_member,
        member_mean=reasons.unless_nan("member_mean", mean(members), few),
        member_sem=reasons.unless_nan("member_sem", standard_error(members), few),
    )


def _with_one_dropped(points: Floats) -> Floats:
    """The temperatures that dropping one study can give. Only a support point changes the ellipsoid."""
    whole = enclosing_ellipsoid(points)
    volumes = [enclosing_volumes(np.delete(points, study, axis=0)[None])[0] for study in whole.support]
    if len(whole.support) < len(points):
        volumes.append(whole.volume)
    return np.asarray(np.divide(volumes, len(points) - 1))


def log_ratios(both: Floats, swapped: Mask) -> Floats:
    """log(second temperature / first) of (study, 2, hypothesis), under each row of (swap, study)."""
    first, second = (np.where(swapped[..., None], both[:, 1 - side], both[:, side]) for side in (0, 1))
    return np.log(enclosing_volumes(second) / enclosing_volumes(first))


def swap_test(both: Floats, permutations: int, seed: int) -> tuple[float, int]:
    """The two-sided p of equal temperatures if each study's contexts are exchangeable, and the swaps tried.

    With few studies every swap is tried, and p is exact.
    """
    count, draws = len(both), min(permutations, MOST_SWAPS)
    # Swapping every study only inverts the ratio, so the last one can stay as it is.
    if exact := 2 ** (count - 1) - 1 <= draws:
        swaps = (np.arange(1, 2 ** (count - 1))[:, None] >> np.arange(count)) % 2 == 1
    else:
        swaps = np.random.default_rng(seed).random((draws, count)) < 0.5
    observed = abs(log_ratios(both, np.zeros((1, count), bool))[0])
    batches = np.array_split(swaps, 1 + swaps.size // _BATCH_POINTS)
    null = np.abs(np.concatenate([log_ratios(both, batch) for batch in batches]))
    # A swap that flattens a cloud has an infinite ratio. It is NaN here, so it counts as extreme.
    milder = int((null < observed - 4 * TOLERANCE).sum())
    return 1 - milder / (1 + len(swaps)), len(swaps) + exact

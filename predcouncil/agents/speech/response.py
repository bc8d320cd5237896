"""Turn activations into fMRI regressors, after Millet et al. (2022): scale to [0, 1], convolve, and sample.

Scaling is affine and convolution linear, so a recording's excerpts are convolved apart, as they are, and
scaled once the extremes of all are known. No layer is ever held whole.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from predcouncil.agents.speech.extractor import AudioFeatureExtractor
from predcouncil.agents.speech.framing import Excerpt, Framing, framing_of
from predcouncil.schemas.array import Array
from predcouncil.schemas.space import SAMPLE_RATE

# Responses are kept at whole seconds, for any TR and offset: Glover's passes under 1e-3 at 0.5 Hz.
_SPLINE_DEGREE = 5


def glover_response(framing: Framing) -> Array:
    """Glover's haemodynamic response function, sampled at the frame rate."""
    from nilearn.glm.first_level import glover_hrf

    return np.asarray(glover_hrf(framing.hop / SAMPLE_RATE, oversampling=1))


@dataclass(frozen=True, eq=False)
class Stimulus:
    excerpt: Excerpt
    response: Array
    untrained: bool


class ResponseExtractor(AudioFeatureExtractor):
    """Gives each layer's `values` (second, feature) at `seconds`, with its `low` and `high` activations.

    They count from the activations `origin`, so that a unit that hardly varies keeps its precision. `unit` is
    what an activation of 1 throughout would give.
    """

    def __call__(self, stimulus: Stimulus, layers: Sequence[int | None]) -> list[dict[str, Array]]:
        import torch

        framing, kept = framing_of(self.model), stimulus.excerpt.kept
        times, lags = framing.times(kept), framing.hop / SAMPLE_RATE * np.arange(len(stimulus.response))
        seconds = np.arange(math.floor(times[0]), math.ceil(times[-1] + lags[-1]) + 1)
        h = np.interp(seconds[:, None] - times, lags, stimulus.response, left=0, right=0)
        weights = torch.tensor(h, dtype=torch.float32)
        totals: dict[int | None, tuple[torch.Tensor, ...]] = {}
        for activations in self.activations([stimulus.excerpt], layers, untrained=stimulus.untrained):
            x = activations.values.cpu()
            total, origin, low, high = totals.get(activations.layer) or (torch.zeros(()), *[x[0].clone()] * 3)
            convolved = weights[:, activations.frames.start - kept.start :][:, : len(x)] @ (x - origin)
            totals[activations.layer] = (
                total + convolved,
                origin,
                low.minimum(x.amin(0)),
                high.maximum(x.amax(0)),
            )
        shared, names = {"seconds": seconds, "unit": h.sum(1)}, ("values", "origin", "low", "high")
        return [shared | dict(zip(names, map(np.asarray, totals[layer]), strict=True)) for layer in layers]


def sample_at_volumes(parts: Sequence[Mapping[str, Array]], times: Array) -> Array:
    """(volume, feature) from a `ResponseExtractor`'s results for all excerpts of a recording."""
    low, high = np.min([part["low"] for part in parts], 0), np.max([part["high"] for part in parts], 0)
    seconds = np.arange(-_SPLINE_DEGREE, parts[-1]["seconds"][-1] + _SPLINE_DEGREE)
    convolved = np.zeros((len(seconds), len(low)))
    for part in parts:
        convolved[part["seconds"] - seconds[0]] += part["values"] + np.outer(
            part["unit"], part["origin"] - low
        )
    scaled = convolved / np.where(high > low, high - low, np.inf)
    sampled = make_interp_spline(seconds, scaled, _SPLINE_DEGREE)(times.clip(seconds[0], seconds[-1]))
    return np.asarray(sampled * ((times > 0) & (times < seconds[-1]))[:, None], np.float32)

"""The worker that extracts a model's activations within time spans of short recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from predcouncil.agents.speech.extractor import AudioFeatureExtractor
from predcouncil.agents.speech.framing import Excerpt, framing_of
from predcouncil.schemas.array import Array

# An onset and an offset, in seconds.
Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class SpanInputs:
    """Whole recordings, and the spans that are wanted from each."""

    excerpts: Sequence[Excerpt]
    spans: Sequence[Sequence[Span]]
    # One row for a span, its mean, in place of one for each frame.
    pooled: bool
    untrained: bool


class SpanExtractor(AudioFeatureExtractor):
    """Returns each layer's activations in the compressed form that `spans_in` reads."""

    def __call__(self, sample: SpanInputs, layers: Sequence[int | None]) -> list[dict[str, Array]]:
        framing = framing_of(self.model)
        whole: dict[tuple[int | None, int], Array] = {}
        for index, layer, frames, values in self.activations(
            sample.excerpts, layers, untrained=sample.untrained
        ):
            if (layer, index) not in whole:
                whole[layer, index] = np.empty(
                    (len(sample.excerpts[index].kept), values.shape[1]), np.float32
                )
            whole[layer, index][frames.start : frames.stop] = values.cpu().numpy()
        cuts = [
            (index, framing.within(*span, len(excerpt.kept)))
            for index, (excerpt, spans) in enumerate(zip(sample.excerpts, sample.spans, strict=True))
            for span in spans
        ]
        by_layer = ([whole[layer, index][cut] for index, cut in cuts] for layer in layers)
        return [
            _packed([each.mean(0)[None] for each in rows] if sample.pooled else rows) for rows in by_layer
        ]


def _packed(spans: Sequence[Array]) -> dict[str, Array]:
    """Compress to float16, after centring and scaling each unit so that its range fits."""
    rows = np.vstack(spans)
    centre = rows.mean(0)
    scale = np.abs(rows - centre).max(0).clip(min=np.finfo(np.float32).tiny)
    values = ((rows - centre) / scale).astype(np.float16)
    return {"values": values, "centre": centre, "scale": scale, "lengths": np.array(list(map(len, spans)))}


def unpack_spans(parts: Sequence[Mapping[str, Array]]) -> list[Array]:
    """Each span's (row, feature), from a `SpanExtractor`'s results."""
    return [
        span
        for part in parts
        for span in np.split(part["values"] * part["scale"] + part["centre"], part["lengths"].cumsum()[:-1])
    ]

"""Animations for reports: videos with vision's predictions drawn over them, and the Necker cube."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from predcouncil.report.imlepp.plots import animation
from predcouncil.report.sheet import Picture

_ZOOM = 10
_CUBE = 280
_KEY = "Black dots are the chains of each object's pipeline, and a ring marks where attention is."


def tracking_animation(title: str, film: Mapping[str, NDArray[Any]], caption: str) -> Picture:
    return animation(title, _overlaid(film), f"{caption} {_KEY}", seconds=0.35)


def _overlaid(film: Mapping[str, NDArray[Any]]) -> Iterator[Image.Image]:
    parts = (film[f"film_{name}"] for name in ("frames", "chains", "active", "attention"))
    for frame, chains, active, attention in zip(*parts, strict=True):
        # Coarse shades hide the pixel noise, which would make the GIF large.
        shades = np.round((frame - 0.5) * 10) / 10 + 0.5
        image = Image.fromarray((255 * shades.clip(0, 1)).astype(np.uint8).repeat(_ZOOM, 0).repeat(_ZOOM, 1))
        pen, places = ImageDraw.Draw(image), (chains + len(frame) / 2) * _ZOOM
        for place in places[active].reshape(-1, 2):
            pen.circle(place.tolist(), 2, fill="black")
        for place in places[active & (attention > 0)].mean(1):
            pen.circle(place.tolist(), 3 * _ZOOM, outline="orange", width=3)
        yield image


def reversing_cube(edges: NDArray[Any], depths: NDArray[Any], lean: NDArray[Any]) -> Picture:
    """`edges` (2, 3) is the drawing, `depths` the view from above, and `lean` a percept over time."""
    caption = (
        "One chain's percept. The drawing never changes; the face that it takes to be nearest is shaded."
    )
    return animation("What the model sees", (_cube(edges, depths * each) for each in lean), caption)


def _cube(edges: NDArray[Any], depths: NDArray[Any]) -> Image.Image:
    def drawn(*corners: tuple[float, float, float]) -> list[tuple[float, float]]:
        return [(x, y) for x, y in _CUBE * (0.5 + np.array(corners) @ edges.T * [0.28, -0.28])]

    image = Image.new("RGB", (_CUBE, _CUBE), "white")
    pen, front = ImageDraw.Draw(image), np.sign(depths[2])
    pen.polygon(drawn((-1, -1, front), (1, -1, front), (1, 1, front), (-1, 1, front)), fill="lightsteelblue")
    for a, b in product((-1, 1), repeat=2):
        for ends in (((-1, a, b), (1, a, b)), ((a, -1, b), (a, 1, b)), ((a, b, -1), (a, b, 1))):
            pen.line(drawn(*ends), fill="black", width=2)
    return image

"""A real vision model in transformers."""

from io import BytesIO
from multiprocessing import get_context

import pytest
from PIL import Image, ImageDraw

from predcouncil.engines.base import Request
from predcouncil.engines.registry import load_engine
from predcouncil.schemas.council import Model, Sampling


def circle(colour):
    figure, png = Image.new("RGB", (256, 256), "white"), BytesIO()
    ImageDraw.Draw(figure).ellipse((48, 48, 208, 208), fill=colour)
    figure.save(png, "PNG")
    return png.getvalue()


def generate(requests):
    return load_engine(Model(model="HuggingFaceTB/SmolVLM-256M-Instruct"), vision=True).generate(requests)


@pytest.mark.heavy
def test_each_answer_is_of_its_own_image_though_captions_are_sorted_by_length():
    captions = {"red": "It is a figure. " * 350, "blue": "It is a figure. ", "green": ""}
    requests = [
        Request(f"{caption}What colour is the circle?", 12, Sampling(temperature=0), image=circle(colour))
        for colour, caption in captions.items()
    ]
    # In a process of its own, as in a job: mlx-vlm, once loaded, replaces transformers' processors.
    with get_context("spawn").Pool(1) as pool:
        replies = [reply.text.lower() for reply in pool.apply(generate, [requests])]
    assert [[colour for colour in captions if colour in text] for text in replies] == [
        ["red"],
        ["blue"],
        ["green"],
    ]

from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw

from predcouncil.engines.base import Request
from predcouncil.engines.registry import load_engine
from predcouncil.errors import InputError, UnitError
from predcouncil.schemas.council import Model, Sampling
from tests.engines.runtimes import require_mlx
from tests.engines.test_fast_path import LABELS, PREFIX, QUESTIONS
from tests.engines.tiny import tiny_model

pytestmark = pytest.mark.heavy


@pytest.fixture(autouse=True)
def _mlx():
    require_mlx()


def in_mlx(model, **settings):
    return load_engine(model.model_copy(update={"engine": "mlx", **settings}))


@pytest.mark.parametrize("family", ["llama", "gemma3_text", "lfm2"])
def test_full_sliding_and_recurrent_caches_equal_an_uncached_pass(family, tmp_path, monkeypatch):
    import mlx.core as mx

    monkeypatch.setattr("predcouncil.engines.mlx_chat._STEP", 20)
    engine = in_mlx(tiny_model(family, tmp_path))
    ids = mx.array(engine._template.label_ids(LABELS))
    prompts = [mx.array([engine._template.prompt(PREFIX + question)]) for question in QUESTIONS]
    expected = np.array([mx.softmax(engine._network(prompt)[0, -1, ids]).tolist() for prompt in prompts])
    assert expected.std(axis=0).max() > 0.005
    np.testing.assert_allclose(engine.rate(PREFIX, QUESTIONS, LABELS), expected, atol=1e-4)


def test_a_quantised_cache_is_close_and_leaves_sliding_layers_alone(tmp_path):
    model = tiny_model("gemma3_text", tmp_path, head_dim=64, query_pre_attn_scalar=64)
    exact, rounded = (
        np.array(in_mlx(model, kv_bits=bits).rate(PREFIX, QUESTIONS, LABELS)) for bits in (None, 8)
    )
    assert 1e-6 < np.abs(exact - rounded).max() < 0.05
    engine = in_mlx(model, kv_bits=8)
    alone = [engine.rate(PREFIX, [question], LABELS)[0] for question in QUESTIONS]
    np.testing.assert_allclose(rounded, alone, atol=1e-3)


def test_a_cache_that_cannot_be_quantised_is_refused_at_once(tmp_path):
    with pytest.raises(InputError, match="kv_bits"):
        in_mlx(tiny_model("llama", tmp_path), kv_bits=4)


def test_no_cache_outlives_a_call(tmp_path):
    import mlx.core as mx

    engine = in_mlx(tiny_model("llama", tmp_path))
    held = []
    for repeats in (1, 10, 20):
        engine.rate(PREFIX * repeats, QUESTIONS, LABELS)
        engine.generate([Request(PREFIX * repeats, 2)])
        mx.synchronize()
        held.append(mx.get_active_memory())
    assert max(held) - held[0] < 100_000


def test_a_vision_model_describes_a_figure():
    figure, png = Image.new("RGB", (256, 256), "white"), BytesIO()
    ImageDraw.Draw(figure).ellipse((48, 48, 208, 208), fill="red")
    figure.save(png, "PNG")
    engine = load_engine(Model(engine="mlx", model="HuggingFaceTB/SmolVLM-256M-Instruct"), vision=True)
    engine._processor.image_processor.do_image_splitting = False
    prompt = "What colour is the circle in this <image>?"
    [reply] = engine.generate([Request(prompt, 12, Sampling(temperature=0), image=png.getvalue())])
    assert "red" in reply.text.lower()
    with pytest.raises(UnitError, match="image cannot be read"):
        engine.generate([Request(prompt, 12, image=b"no image")])

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, DynamicCache

from predcouncil.engines.base import Request
from predcouncil.engines.transformers.chat import ChatEngine
from predcouncil.engines.transformers.head import Head
from predcouncil.engines.trie import shared_length
from predcouncil.errors import InputError
from tests.engines.test_fast_path import LABELS, PREFIX, QUESTIONS
from tests.engines.tiny import tiny_model


def with_head(model, path, layers=1, width=32):
    weight = torch.randn(len(LABELS), width, generator=torch.Generator().manual_seed(0))
    Head(layers, tuple(LABELS), weight, torch.arange(3.0)).save(path)
    return model.model_copy(update={"head": str(path)})


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return tiny_model("llama", tmp_path_factory.mktemp("llama"))


@pytest.mark.parametrize("family", ["llama", "granite", "gemma3_text"])
@torch.inference_mode()
def test_a_head_reads_transformers_own_hidden_state_at_its_layer(family, tmp_path):
    model = tiny_model(family, tmp_path / "model")
    early, whole = ChatEngine(model, layers=1), AutoModelForCausalLM.from_pretrained(model.model)
    prompts = [torch.tensor([early.template.prompt(PREFIX + question)]) for question in QUESTIONS]
    hidden = torch.stack([whole(ids, output_hidden_states=True).hidden_states[1][0, -1] for ids in prompts])
    # What follows the last layer still applies: the norm, and Granite's scaling of its logits.
    expected = whole.model.norm(hidden) / getattr(whole.config, "logits_scaling", 1)
    np.testing.assert_allclose(early.states(PREFIX, QUESTIONS), expected, atol=1e-4)
    engine = ChatEngine(with_head(model, tmp_path / "head.safetensors"))
    logits = expected @ engine.head.weight.T + engine.head.bias
    np.testing.assert_allclose(engine.rate(PREFIX, QUESTIONS, LABELS), logits.softmax(1), atol=1e-3)
    np.testing.assert_allclose(
        engine.rate(PREFIX, QUESTIONS, LABELS[1::-1]), logits[:, [1, 0]].softmax(1), atol=1e-3
    )


def test_a_file_that_is_no_head_is_named(tmp_path):
    (tmp_path / "text").write_text("not tensors")
    save_file({"weight": torch.ones(2)}, tmp_path / "weights")
    for name in ("text", "weights", "missing"):
        with pytest.raises(InputError, match=f"{name} is not a trained head"):
            Head.load(tmp_path / name)


def test_a_head_for_a_deeper_model_is_refused(llama, tmp_path):
    with pytest.raises(InputError, match="layer 3, and its model has 2"):
        ChatEngine(with_head(llama, tmp_path / "head", layers=3))


def test_a_head_gives_only_its_own_labels_and_no_text(llama, tmp_path):
    engine = ChatEngine(with_head(llama, tmp_path / "head"))
    with pytest.raises(InputError, match="knows the labels"):
        engine.rate(PREFIX, QUESTIONS, ["Yes", "Never"])
    with pytest.raises(InputError, match="can only rate"):
        engine.generate([Request("Hi", 2)])


@torch.inference_mode()
def test_adapters_act_on_the_question_alone_as_merged_weights_would(llama, tmp_path):
    name, plain = "model.layers.0.self_attn.v_proj", ChatEngine(llama, layers=2)
    network = AutoModelForCausalLM.from_pretrained(llama.model)
    layer, seeded = network.get_submodule(name), torch.Generator().manual_seed(0)
    down, up = (torch.randn(shape, generator=seeded).half() for shape in ((32, 2), (2, layer.out_features)))
    Head(2, tuple(LABELS), torch.ones(3, 32), torch.zeros(3), {name: (down, up)}).save(tmp_path / "head")
    engine = ChatEngine(llama.model_copy(update={"head": str(tmp_path / "head")}))

    ids = plain.template.prompt(PREFIX + QUESTIONS[0])
    start = shared_length([ids, plain.template.prompt(PREFIX)])
    cache = DynamicCache(config=network.config)
    network.model(torch.tensor([ids[:start]]), cache=cache, use_cache=True)
    layer.weight += (down.float() @ up.float()).T
    expected = network.model(torch.tensor([ids[start:]]), cache=cache).last_hidden_state[0, -1]
    for _ in range(2):
        np.testing.assert_allclose(engine.states(PREFIX, QUESTIONS)[0], expected, atol=1e-3)
    assert not np.allclose(plain.states(PREFIX, QUESTIONS)[0], expected, atol=1e-2)

"""Each equation against an independent statement of it."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from transformers import GPT2LMHeadModel, GPT2Model, get_linear_schedule_with_warmup

from predcouncil.agents.training.examples import Example, shuffled
from predcouncil.agents.training.long_range import distant_pairs, high_level_loss, language_loss, mixed_loss
from predcouncil.agents.training.model_spec import model_spec_of
from predcouncil.agents.training.speech import chance_loss
from predcouncil.agents.training.trainer import ModelTrainer, TrainingSegment, TrainingState
from predcouncil.engines import hub
from predcouncil.schemas.training import Contrastive, Ctc, LongRange, Progress
from tests.speech.reference import read_audio
from tests.training.runs import ARCHITECTURE, weights


def tuning(gpt2, **changes):
    keys = {"steps": 4, "layer": 2, "first_trained_layer": 2, "context": 16, "distance": 2, "dropout": False}
    return LongRange(objective="long_range", model=str(gpt2), precision="float32", **keys | changes)


def passages(count, seed=0):
    return np.random.default_rng(seed).integers(1, 300, (count, 15))


def test_the_high_level_loss_is_cross_entropy_over_cosines():
    forecasts, targets, negatives = np.split(np.random.default_rng(0).normal(size=(30, 6)), [5, 10])
    own = 1 - np.diag(cdist(forecasts, targets, "cosine"))
    logits = np.column_stack([own, 1 - cdist(forecasts, negatives, "cosine")]) / 0.1
    found = high_level_loss(*map(torch.tensor, (forecasts, targets, negatives)), 0.1)
    assert found.item() == pytest.approx(np.mean(logsumexp(logits, 1) - logits[:, 0]), rel=1e-5)


@given(st.floats(0.01, 20), st.floats(0.01, 20), st.floats(0.01, 0.99))
def test_the_high_level_term_keeps_its_share(high_level, language, alpha):
    parts = torch.tensor([high_level, language], dtype=torch.float64, requires_grad=True)
    loss = mixed_loss(*parts, alpha)
    loss.backward()
    assert parts.grad.sum().item() == pytest.approx(1)
    assert parts.grad[0].item() * high_level == pytest.approx(alpha * loss.item())


def test_the_language_loss_in_parts_has_the_value_and_gradient_of_the_whole():
    torch.manual_seed(0)
    states, rows, following = (
        torch.randn(300, 8, requires_grad=True),
        torch.randn(50, 8),
        torch.arange(300) % 50,
    )
    found = language_loss(states, rows - rows.mean(0), following)
    expected = torch.nn.functional.cross_entropy(states @ rows.T, following)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(3 * loss, states) for loss in (found, expected)))


@given(st.lists(st.booleans(), min_size=1, max_size=30), st.integers(1, 4))
def test_a_word_is_paired_with_the_one_at_the_distance(starts, distance):
    places = torch.arange(len(starts)).float()[:, None]
    whole = np.split(np.arange(len(starts)), np.flatnonzero(starts))[1:-1]
    now, later = distant_pairs(torch.tensor(starts), places, places, distance)
    assert now.flatten().tolist() == [word[-1] for word in whole[:-distance]]
    assert later.flatten().tolist() == pytest.approx([word.mean() for word in whole[distance:]])


@pytest.mark.parametrize("layer", [0, 1, 2, 3])
def test_the_targets_stay_those_of_the_untuned_model(gpt2, layer):
    settings = tuning(gpt2, layer=layer, distance_in="tokens", dropout=True, negatives=12)
    objective, [ids] = model_spec_of(settings).build(torch.float32).train(), passages(1)
    with torch.no_grad():
        for weight in objective.trainable_state().values():
            weight.add_(torch.randn_like(weight))
    objective.loss([Example(ids)], 1)
    expected = GPT2Model.from_pretrained(gpt2)(torch.tensor([[0, *ids]]), output_hidden_states=True)
    torch.testing.assert_close(objective.queue, expected.hidden_states[layer][0, 3:-1])


def test_alpha_0_is_transformers_own_fine_tuning(gpt2):
    settings = tuning(
        gpt2, alpha=0, batch_size=2, accumulate=2, learning_rate=0.01, warmup_steps=2, epsilon=1e-4
    )
    steps = [passages(4, seed) for seed in range(4)]
    stretch = TrainingSegment([list(map(Example, ids)) for ids in steps], list(map(Example, steps[0])))
    [found] = ModelTrainer(model_spec_of(settings))(TrainingState(Progress(), {}), [stretch])
    network = GPT2LMHeadModel.from_pretrained(gpt2).requires_grad_(False)
    top = torch.nn.ModuleList([*network.transformer.h[1:], network.transformer.ln_f]).requires_grad_()
    optimiser = torch.optim.Adam(top.parameters(), 0.01, eps=1e-4)
    schedule = get_linear_schedule_with_warmup(optimiser, 2, 4)
    for ids in steps:
        tokens = torch.tensor(np.pad(ids, ((0, 0), (1, 0))))
        network(tokens, labels=tokens).loss.backward()
        torch.nn.utils.clip_grad_norm_(top.parameters(), 1)
        optimiser.step(), schedule.step(), optimiser.zero_grad()
    tuned = {f"network.{name}": each for name, each in network.named_parameters() if each.requires_grad}
    assert found.state.keys() == {*tuned, "queue"}
    for name, weight in tuned.items():
        np.testing.assert_allclose(found.state[name], weight.detach(), atol=1e-5)


@given(st.integers(1, 9), st.integers(0, 30), st.integers(1, 30))
def test_the_order_has_each_example_once_an_epoch_wherever_it_is_cut(count, start, length):
    whole = shuffled(count, 0, 60 * count, 3)
    assert (np.sort(whole.reshape(-1, count)) == np.arange(count)).all()
    assert shuffled(count, start, start + length, 3).tolist() == whole[start : start + length].tolist()


def test_chance_is_the_loss_of_a_model_that_says_nothing():
    settings = Contrastive(objective="contrastive", steps=1, architecture=ARCHITECTURE, mask_length=2)
    objective = model_spec_of(settings).build(torch.float32).eval()
    objective.network.project_hid.requires_grad_(False).weight.zero_()
    objective.network.project_hid.bias.zero_()
    rng = np.random.default_rng(0)
    with torch.no_grad():
        measures = objective.measure([[Example(rng.normal(size=size)) for size in (9000, 2000)]])
    assert measures["contrastive"] == pytest.approx(measures["chance"], rel=1e-5)
    assert chance_loss(torch.ones(1, 2, 3), np.array([[[1], [0]]]), np.ones((1, 2), bool)) == 0


def test_a_code_that_is_never_used_leaves_the_gradient_finite():
    settings = Contrastive(objective="contrastive", steps=1, architecture=ARCHITECTURE, mask_length=2)
    objective = model_spec_of(settings).build(torch.float32).train()
    choosing = objective.network.quantizer.weight_proj
    choosing.bias.data[0] = -1000
    objective.loss([Example(np.random.default_rng(0).normal(size=9000))], 1)[0].backward()
    assert choosing.weight.grad.isfinite().all()


@pytest.mark.heavy
def test_gpt2_in_bfloat16_has_the_language_loss_that_transformers_gives_in_float32():
    spec = model_spec_of(LongRange(objective="long_range", steps=1, alpha=0))
    objective = spec.build(torch.bfloat16).eval()
    ids = objective.tokenizer.encode(
        " A heron stood quite still among the reeds, and didn't move until dusk."
    )
    assert objective.starts[ids].sum() == 13
    with torch.no_grad():
        with torch.autocast("cpu", torch.bfloat16):
            found = objective.measure([[Example(np.array(ids))]])
        tokens = torch.tensor([[objective.tokenizer.bos_token_id, *ids]])
        expected = GPT2LMHeadModel.from_pretrained(objective.folder)(tokens, labels=tokens).loss.item()
    assert found["language"] == pytest.approx(expected, abs=0.02)


@pytest.mark.heavy
def test_ctc_from_the_real_wav2vec2_keeps_its_body_and_has_a_head_for_the_new_labels(data):
    settings = Ctc(objective="ctc", steps=1, model="facebook/wav2vec2-base-960h", batch_size=1)
    # As many labels as the model's own head has.
    objective = model_spec_of(settings, map(str, range(30))).build(torch.float32).train()
    saved = weights(hub.files(settings.weights))
    name = "wav2vec2.encoder.layers.11.attention.k_proj.weight"
    assert np.array_equal(objective.network.get_parameter(name).detach(), saved[name])
    assert not np.array_equal(objective.network.lm_head.weight.detach(), saved["lm_head.weight"])
    sound = read_audio(data / "librispeech-sample/4051-11218-0044.flac", 16000)[:32000]
    objective.network.config.mask_time_min_masks = 1
    objective.loss([Example(sound, (2, 3, 4))], 1)[0].backward()
    assert objective.network.wav2vec2.masked_spec_embed.grad.isfinite().all()

"""The central hub's experiments, small, on really trained vision and language."""

import subprocess
import sys

import pytest
import torch

from predcouncil.agents.imlepp.central import narration
from predcouncil.agents.imlepp.central.grounding import (
    encode_sentences,
    energy_with_hub,
    trainable_copy,
    word_surprisal,
)
from predcouncil.agents.imlepp.energy import Energy
from predcouncil.agents.imlepp.language.model import Language, LanguageConfig
from predcouncil.agents.imlepp.language.training import clamped_pass

SMALL = {
    "training": {"videos": 60, "steps": 600},
    "model": {"symbol_memory": 48, "word_memory": 32, "form": 24, "steps": 60, "batch": 16, "window": 48},
    "hub_steps": 40,
}


def means(tested):
    return {name: each["mean"] for name, each in tested.results["measures"].items()}


def test_the_narrator_tells_the_truth_before_the_rebound():
    told = narration.narrate(40, torch.Generator().manual_seed(0))
    assert (told.rebound > narration.WORD_END_FRAMES[-1]).all()
    assert set(told.sentences) <= set(narration.every_sentence())
    for video, (sentence, frame) in enumerate(zip(told.sentences, told.rebound, strict=True)):
        assert told.scenes[frame].collided[video, 0]
        assert sentence.endswith("right" if told.scenes[frame - 1].spin[video, 0] > 0 else "left")
        across, down = told.scenes[narration.WORD_END_FRAMES[narration.HEADING] - 1].velocity[video, 0]
        assert ("north" in sentence) == bool(-down > abs(across))


def test_a_hub_changes_nothing_until_it_has_been_learned():
    torch.manual_seed(0)
    energy, views = Energy(2, 5), torch.randn(4, 5)
    wider = energy_with_hub(energy, 3)(torch.cat([views, torch.randn(4, 3)], 1))
    torch.testing.assert_close(wider.centre, energy(views).centre)
    model = Language("characters", LanguageConfig(symbol_memory=8, word_memory=8, form=4)).requires_grad_(
        False
    )
    windows = encode_sentences(model, ["a red ball", "the magenta ball"])
    by_word = word_surprisal(trainable_copy(model, 3), windows, 3, torch.randn(2, 3, 3))
    by_symbol = clamped_pass(model, windows).surprisal
    torch.testing.assert_close(
        by_word[0], torch.stack([each.sum() for each in by_symbol[0, :11].split([2, 4, 5])])
    )


@pytest.mark.heavy
def test_words_and_pictures_help_each_other_only_with_what_they_know(experiment):
    sizes = {"training": {"videos": 150, "steps": 2000}, "videos": 500, "language_steps": 250}
    found = means(experiment("fusion", seeds=1, settings=SMALL | sizes))
    assert found["rebound_error_full"] < 0.85 * min(
        found["rebound_error_cut"], found["rebound_error_other_words"]
    )
    assert found["visible_words_bits_full"] < found["visible_words_bits_cut"] - 1
    # The side is hidden, with 0.88 bits of entropy. Much less would mean that it leaks.
    assert found["side_word_bits_full"] > 0.7


def test_a_new_word_is_mapped_only_by_a_learner_who_attends(experiment):
    tested = experiment("fast-mapping", seeds=1, settings=SMALL | {"learners": 2, "trials": 2, "videos": 100})
    found = means(tested)
    assert found["grounded_at_end"] > 0.6 > found["looking_anywhere_at_end"]
    assert found["primed"] > found["unprimed"] > found["misprimed"]
    assert "no novels" in tested.results["cautions"][0]


def test_memory_follows_learned_surprise_and_a_finished_run_loads_neither_torch_nor_ray(experiment):
    settings = SMALL | {"clips": 150}
    tested = experiment("memory", seeds=1, settings=settings)
    found = means(tested)
    assert found["surprise_effect_full"] > found["surprise_effect_shuffled"] + 0.3
    assert found["word_recalled"] > 0.5 > found["word_guessed"]
    assert found["new_object_error_adapted"] < found["new_object_error_unadapted"]
    assert found["other_objects_error_stored_apart"] < found["other_objects_error_overwritten"]
    again = f"predcouncil.imlepp('memory', {str(tested.folder)!r}, seeds=1, settings={settings})"
    script = (
        f"import sys, predcouncil; assert {again}.results; assert not {{'torch', 'ray'}} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

import numpy as np
import pytest

from predcouncil import InputError, brain_sweep
from predcouncil.agents.cerebellum.checkpoint import Checkpoint, shapes
from predcouncil.agents.cerebellum.features import CircuitModel
from predcouncil.files.brain.transcripts import read_words
from predcouncil.schemas.cerebellum import Anatomy, CircuitDesign
from tests.brain.reference import reference_score
from tests.brain.studies import TR, array_study, write_sweep


def write_circuit(path, words, seed):
    rng, design = np.random.default_rng(seed), CircuitDesign(anatomy=Anatomy(purkinje_cells=12))
    vocabulary = np.array(["", *sorted({word.lower().strip(".") for word in words})])
    sizes = shapes(design.anatomy, len(vocabulary))
    weights = {name: 0.2 * rng.standard_normal(shape, np.float32) for name, shape in sizes.items()}
    np.savez(path, **Checkpoint(design, seed, vocabulary, weights).arrays())


def test_a_circuits_checkpoint_is_scored_as_a_model(tmp_path, sent):
    rows, transcript = array_study(tmp_path, 1), read_words(tmp_path / "words.tsv")
    sweep = write_sweep(tmp_path, "circuit.npz", rows, [0, 1], forecast={"distances": 2}, components=5)
    heard = transcript.onsets // TR == np.arange(80)[:, None]
    # The second circuit takes the place of the first.
    for seed in (0, 1):
        write_circuit(tmp_path / "circuit.npz", transcript.text.words, seed)
        swept = brain_sweep(sweep, tmp_path / "out")
        [purkinje] = CircuitModel(tmp_path / "circuit.npz").activations(transcript.text, [1])
        expected = reference_score([heard @ purkinje], np.load(tmp_path / "s0.npy"), 5, components=5, gap=6)
        found = np.load(swept.folder / "maps/group/brain_score_model-lm_layer-1.npy")
        assert found == pytest.approx(expected, abs=1e-3)
        assert {"forecast", "untrained"} <= set(swept.summary.analysis)
    (tmp_path / "circuit.npz").write_text("no circuit")
    with pytest.raises(InputError, match="is not a circuit"):
        brain_sweep(sweep, tmp_path / "out")

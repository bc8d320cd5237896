"""Treebanks, word vectors and checkpoints."""

import gzip

import numpy as np
import pytest
from sklearn.decomposition import PCA

from predcouncil import InputError, next_words
from predcouncil.agents.cerebellum.checkpoint import Checkpoint, read_checkpoint
from predcouncil.agents.cerebellum.circuit import initial_weights
from predcouncil.agents.cerebellum.features import CircuitModel
from predcouncil.agents.cerebellum.roles import read_treebank
from predcouncil.agents.cerebellum.vectors import word_codes
from predcouncil.files.brain.transcripts import Text
from predcouncil.files.word_vectors import read_vectors
from predcouncil.schemas.cerebellum import Anatomy, CircuitDesign

TREE = """# text = My cat{n} didn't eat{n} the old fish{n} today.
1 My _ PRON _ _ 2 nmod:poss _ _
2 cat{n} _ NOUN _ _ 5 nsubj _ _
3-4 didn't _ _ _ _ _ _ _ _
3 did _ AUX _ _ 5 aux _ _
4 n't _ PART _ _ 5 advmod _ _
5 eat{n} _ VERB _ _ 0 root _ _
5.1 ate _ VERB _ _ _ _ _ _
6 the _ DET _ _ 8 det _ _
7 old _ ADJ _ _ 8 amod _ _
8 fish{n} _ NOUN _ _ 5 obj _ _
9 today _ NOUN _ _ 5 obl:tmod _ _
10 . _ PUNCT _ _ 5 punct _ _

""".replace(" ", "\t")
TREES = "".join(TREE.format(n=n) for n in range(40))
VOCABULARY = ["", "the", "man", "don't", "do", "go", "dr"]


@pytest.mark.parametrize("content", [TREES.encode(), TREES.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_treebank_gives_whole_phrases_their_role(content, tmp_path):
    (tmp_path / "a.conllu").write_bytes(content)
    assert read_treebank(tmp_path / "a.conllu")[0] == [
        ("my", "subject", "DET"),
        ("cat0", "subject", "NOUN"),
        ("didn't", "verb", "AUX"),
        ("eat0", "verb", "VERB"),
        ("the", "object", "DET"),
        ("old", "object", "ADJ"),
        ("fish0", "object", "NOUN"),
        ("today", "", "NOUN"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Plain prose.", "not CoNLL-U"),
        ("1\tword\t_\tNOUN\n", "not CoNLL-U"),
        ("", "40 different sentences"),
        (TREES.replace("\tobj\t", "\t_\t"), "nsubj, VERB and obj"),
    ],
    ids=["prose", "few columns", "empty", "no objects"],
)
def test_a_bad_treebank_is_named(content, message, tmp_path):
    (tmp_path / "a.conllu").write_text(content)
    with pytest.raises(InputError, match=message):
        read_treebank(tmp_path / "a.conllu")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", b"the 1 2\n. . . 0 0\nthe other@example.org 5 5\nman 3 -4e0\nrare 0 0\n"),
        ("cased.txt", b"The 9 9\nthe 1 2\nTHE 8 8\nMan 3 -4\n"),
        ("fasttext.vec", b"2 2\nthe 1 2 \nman 3 -4 \n"),
        ("windows.txt", "the\t1\t2\r\n\r\nman\t3\t-4".encode("utf-8-sig")),
        ("glove.txt.gz", gzip.compress(b"the 1 2\nman 3 -4\n", mtime=0)),
    ],
)
def test_vectors_are_read_in_their_usual_forms(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    found = read_vectors(tmp_path / name, ["the", "man", "2"])
    assert {word: vector.tolist() for word, vector in found.items()} == {"the": [1, 2], "man": [3, -4]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("the 1 2\nman 3 x\n", "line 2"),
        ("the 1 2\nman 3\n", "different lengths"),
        ("the,1,2\nman,3,4\n", "0 of the 2 words"),
        ("the 1 2\nman 3 nan\n", "finite"),
    ],
)
def test_bad_vectors_are_named(content, message, tmp_path):
    (tmp_path / "v.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        word_codes(read_vectors(tmp_path / "v.txt", ["the", "man"]), ["", "the", "man"], 2, "v.txt")


def test_codes_are_whitened_principal_components_of_length_one():
    table = np.random.default_rng(0).normal(size=(40, 10)) * np.arange(1, 11)
    words = [f"w{index}" for index in range(40)]
    codes = word_codes(dict(zip(words, table, strict=True)), ["", *words, "missing"], 4, "test")
    expected = PCA(4, whiten=True).fit_transform(table)
    assert abs(codes[1:-1]) == pytest.approx(
        abs(expected) / np.linalg.norm(expected, axis=1)[:, None], abs=1e-5
    )
    assert np.linalg.norm(codes, axis=1) == pytest.approx(1)


@pytest.fixture
def circuit(tmp_path):
    design = CircuitDesign(anatomy=Anatomy(purkinje_cells=6))
    weights = {name: value.numpy() + 0.1 for name, value in initial_weights(design.anatomy, 7, 0).items()}
    np.savez(tmp_path / "circuit.npz", **Checkpoint(design, 0, np.array(VOCABULARY), weights).arrays())
    return tmp_path / "circuit.npz"


def by_hand(path, words):
    """The three layers after the last word."""
    w, granule = {name: value[0] for name, value in read_checkpoint(path).weights.items()}, np.zeros(6)
    for word in words:
        drive = w["input"][VOCABULARY.index(word) if word in VOCABULARY else 0]
        total = drive + granule @ w["feedback"] + w["purkinje_bias"][0]
        purkinje = np.maximum(total, 0.14 * total)
        granule = np.maximum(total := purkinje + w["granule_bias"][0], 0.14 * total)
    return np.array([drive, purkinje, granule])


def test_a_story_is_heard_a_sentence_at_a_time_and_never_from_ahead(circuit):
    words = ("Dr.", "Who", "do", "n't", "go.", "The", *["man"] * 16)
    text = Text(("", " ", " ", "", *[" "] * 18), words)
    heard = ["dr", "dr who", "dr who do", "dr who don't", "dr who don't go"]
    heard += ["the" + " man" * count for count in range(16)] + ["man " * 16]
    expected = np.stack([by_hand(circuit, each.split()) for each in heard], 1)
    assert CircuitModel(circuit).activations(text, [2, 0, 1]) == pytest.approx(expected[[2, 0, 1]], abs=1e-5)
    assert CircuitModel(circuit, seed=1).activations(text, [1]) != pytest.approx(expected[[1]], abs=0.01)


def test_next_words_are_the_softmax_of_the_last_sentence(circuit):
    w = read_checkpoint(circuit).weights
    odds = np.exp(by_hand(circuit, ["the", "zebra", "don't"])[1] @ w["output"][0] + w["output_bias"][0, 0])
    found = next_words(circuit, "Go. The zebra, DON’T", count=50)
    assert found.unknown == ("zebra",)
    assert dict(found.candidates) == pytest.approx(
        dict(zip(VOCABULARY[1:], odds[1:] / odds.sum(), strict=True)), abs=1e-5
    )
    assert next_words(circuit, "the man go", blocked=True).candidates == next_words(circuit, "go").candidates
    with pytest.raises(InputError, match="at least one word"):
        next_words(circuit, "…")
    with pytest.raises(InputError, match="no finished run"):
        next_words(circuit.parent, "the")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "format 2"),
        ({"design": "{}"}, "do not fit"),
        ({"vocabulary": np.array([{}], object)}, "not a circuit"),
    ],
)
def test_a_foreign_checkpoint_is_refused(change, message, circuit):
    np.savez(circuit, **dict(np.load(circuit)) | change)
    with pytest.raises(InputError, match=message):
        read_checkpoint(circuit)


def test_a_cut_checkpoint_is_refused(circuit):
    circuit.write_bytes(circuit.read_bytes()[:900])
    with pytest.raises(InputError, match="not a circuit"):
        read_checkpoint(circuit)

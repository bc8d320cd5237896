from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC, LinearSVC

from predcouncil.agents.cerebellum import english, roles
from predcouncil.agents.cerebellum.measures import histogram
from predcouncil.agents.cerebellum.ngrams import Ngram
from predcouncil.agents.cerebellum.probes import labels_of, probe
from predcouncil.agents.cerebellum.roles import read_treebanks
from predcouncil.agents.cerebellum.text import encode_sentences, sentences_of, split_corpus, targets
from predcouncil.agents.cerebellum.word_classes import listed_tags, word_classes
from predcouncil.agents.one_hot import one_hot
from predcouncil.pipelines.cerebellum import inputs
from predcouncil.schemas.cerebellum import CerebellumSettings, find_probe
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.store.database import open_store

ENGLISH = {word for words in roles._WORD_CLASSES.values() for word in words}


@pytest.fixture(scope="module")
def generated():
    return roles.generate_sentences(ENGLISH)


@pytest.fixture(scope="module")
def labels(generated):
    return labels_of(generated[:150])


def test_the_vocabulary_is_from_training_alone_and_no_sentence_is_on_two_sides():
    books = {
        f"{book}": [["the", f"b{book}", f"s{book}-{line}", *["on"] * line] for line in range(30)]
        + [["alone"]]
        for book in range(20)
    }
    corpus = split_corpus(books, 3000, None)
    assert [len(corpus.training), len(corpus.held_sentences), len(corpus.held_books)] == [486, 54, 60]
    assert corpus.training.shape[1] == 17
    assert corpus.training[:, :3].min() > 0
    assert (corpus.held_sentences[:, 1] > 0).all()
    assert not corpus.held_sentences[:, 2].any()
    assert not corpus.held_books[:, 1:3].any()
    assert {f"b{title}" for title in corpus.held_titles}.isdisjoint(corpus.vocabulary)
    fewer = split_corpus(books, 25, 100)
    assert (len(fewer.training), len(fewer.vocabulary), len(fewer.held_sentences)) == (100, 26, 54)


@pytest.mark.parametrize(
    "text",
    [
        "Mr. Lee came\nhome. “Did she go?” ",
        "mr. lee came\nhome. “did she go?” ",
        "mr lee came home .\ndid she go ?\n",
        "Mr Lee came home\nDid she go\n",
    ],
)
def test_prepared_corpora_give_the_sentences_of_prose(text):
    assert sentences_of(text * 30) == [["mr", "lee", "came", "home"], ["did", "she", "go"]] * 30


def test_first_words_unknown_words_and_ends_are_not_targets():
    assert targets(encode_sentences([["a", "b", "rare", "a"], ["b", "a"]], ["", "a", "b"])).tolist() == [
        2,
        1,
        1,
    ]


def kneser_ney(grams, context, word):
    """By the book, from a Counter of (context..., word)."""
    shorter = kneser_ney(Counter(gram[1:] for gram in grams), context[1:], word) if context else 1 / 8
    after = {gram[-1]: count for gram, count in grams.items() if gram[:-1] == context}
    if not after:
        return shorter
    return (max(after.get(word, 0) - 0.75, 0) + 0.75 * len(after) * shorter) / sum(after.values())


rows = st.lists(st.lists(st.integers(0, 7), min_size=2, max_size=6), max_size=8).map(lambda r: [*r, [1, 2]])


@given(rows, rows, st.integers(1, 3))
def test_ngrams_are_kneser_ney(training, test, order):
    def grams(sentences):
        started = [["start"] * order + each for each in sentences]
        return [tuple(s[i + 1 - order : i + 1]) for s in started for i in range(order + 1, len(s)) if s[i]]

    def grid(sentences):
        return encode_sentences([list(map(str, each)) for each in sentences], range(8))

    model = Ngram(grid(training), 8, order)
    expected = np.array(
        [[kneser_ney(Counter(grams(training)), g[:-1], w) for w in range(8)] for g in grams(test)]
    )
    assert model.probabilities(model.contexts(grid(test))) == pytest.approx(expected, abs=1e-6)
    best = np.take_along_axis(expected, model.candidates(grid(test)).astype(int), 1)
    assert best == pytest.approx(-np.sort(-expected)[:, :5], abs=1e-6)


def test_word_classes_look_past_a_determiner_to_a_nouns_cue():
    sentences = [
        each.split() for each in ("he opened the door in town", "she saw him", "it was dark", "sit on")
    ]
    vocabulary = np.array(["", *{word for each in sentences for word in each}])
    grid = encode_sentences(sentences, vocabulary)
    found = word_classes(grid, listed_tags(grid, vocabulary))
    assert {name: vocabulary[targets(grid)[which]].tolist() for name, which in found.items()} == {
        "noun after verb": ["door"],
        "preposition after verb": ["on"],
        "object pronoun after verb": ["him"],
        "noun after preposition": ["town"],
        "adjective after be": ["dark"],
    }


def test_the_word_list_agrees_with_a_treebank(data):
    words = [word for each in read_treebanks([data / "ud-english"]) for word in each]
    for tag in ("NOUN", "VERB", "ADJ", "ADP", "DET"):
        assert np.mean([word.tag == tag for word in words if english.CLASS_OF.get(word.text) == tag]) > 0.85


def test_generated_sentences_vary_in_shape_and_differ(generated):
    assert len({tuple(word.text for word in each) for each in generated}) == len(generated) == 1200
    assert len({tuple(word.role for word in each) for each in generated}) > 100
    for sentence in generated:
        assert list(dict.fromkeys(word.role for word in sentence if word.role)) in (
            ["subject", "verb"],
            ["subject", "verb", "object"],
        )
    assert {word.role for each in generated for word in each if word.text == "the"} == {
        "subject",
        "object",
        "",
    }


def test_generated_sentences_keep_to_the_vocabulary(corpus):
    assert {word.text for each in roles.generate_sentences(corpus.vocabulary) for word in each} <= {
        *corpus.vocabulary[1:]
    }
    assert roles.generate_sentences(["", "der", "hund", "the", "man"]) == []


def test_a_probe_never_sees_a_test_word_or_its_sentence(labels):
    folds = list(labels.splits("sentences and words"))
    for fit, test in folds:
        assert set(labels.words[fit]).isdisjoint(labels.words[test])
        assert not labels.is_tested[fit].any()
    assert np.array_equal(sum(test for _, test in folds), labels.is_tested)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_probe_is_scikit_learns_balanced_svm_on_32_components(kernel, labels):
    rng = np.random.default_rng(0)
    # Words share patterns, as they do without feedback.
    code = one_hot(labels.words)
    activity = code @ (rng.normal(size=(code.shape[1], 60)) * 0.9 ** np.arange(60))
    activity[:, 0] += labels.places
    found = find_probe(
        {"generated": list(probe("layer", activity, labels))}, "layer", "generated", kernel, "sentences"
    )
    test, truth = labels.is_tested, labels.roles == "object"
    points = PCA(32, svd_solver="full").fit(activity[~test]).transform(activity)
    points /= np.sqrt(points[~test].var(0).sum())
    machine = (SVC if kernel == "rbf" else LinearSVC)(class_weight="balanced").fit(
        points[~test], truth[~test]
    )
    assert found.object == pytest.approx(
        balanced_accuracy_score(truth[test], machine.predict(points[test])), abs=0.01
    )


def test_a_words_identity_helps_only_until_words_are_held_out(labels):
    found = {"generated": list(probe("word", one_hot(labels.words), labels, reduce=False))}
    assert find_probe(found, "word", held_out="sentences").subject > 0.7
    assert find_probe(found, "word").subject == pytest.approx(0.5, abs=0.03)


def test_a_histogram_shows_silent_synapses():
    found = histogram(np.random.default_rng(0).normal(size=20_000).clip(min=0))
    assert found.silent == pytest.approx(0.5, abs=0.02)
    assert found.centres[np.argmax(found.shares)] == 0
    assert not any(share for centre, share in zip(found.centres, found.shares, strict=True) if centre < 0)


def test_a_book_that_comes_again_within_another_file_is_not_both_learned_and_tested(tmp_path):
    tale = [f"The w{n} met a w{n + 1}." for n in range(200)]
    texts = {"a.txt": tale, "b.txt": ["Collected works.", *tale, "I know.", "The end.", "I know."]}
    for name, lines in texts.items():
        (tmp_path / name).write_text(" ".join(lines))
    with open_store(tmp_path / "out", create=True) as store:
        books = inputs.distinct_books([tmp_path / name for name in texts], ArtifactStore(store))
        settings = CerebellumSettings.model_construct(vocabulary=3000, sentences=None)
        _, corpus, remark = inputs.prepared_corpus(books, settings, ArtifactStore(store))
    assert remark.startswith("200 sentences")
    assert len(corpus.training) + len(corpus.held_sentences) == 204

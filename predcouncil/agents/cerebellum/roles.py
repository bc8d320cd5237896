"""Sentences whose words are labelled subject, verb or object, from a grammar or from a treebank."""

import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from predcouncil.agents.cerebellum import english
from predcouncil.agents.cerebellum.text import MAX_SENTENCE_WORDS
from predcouncil.errors import InputError
from predcouncil.files.treebanks import (
    Word,
    read_conllu,
)

ROLES = ("subject", "verb", "object")
FEWEST_LABELLED = 40
_GENERATED = 1200
_FEWEST_OF_A_CLASS = 3


Sentence = list[Word]

# Each phrase's expansions and their relative frequencies. Any other name is a word class.
_GRAMMAR: dict[str, dict[str, int]] = {
    "sentence": {"opening subject predicate": 1},
    "opening": {"": 6, "opening_adverb": 2, "conjunction": 1, "where": 1},
    "subject": {"subject_pronoun": 4, "determiner person": 4, "determiner adjective person": 2},
    "object": {
        "object_pronoun": 2,
        "determiner thing": 4,
        "determiner person": 1,
        "determiner adjective thing": 3,
    },
    "predicate": {"acts object closing": 7, "moves where": 1, "moves closing": 1, "be adjective": 1},
    "acts": {"took": 5, "middle_adverb took": 1, "modal take": 2, "modal not take": 1, "had taken": 1},
    "moves": {"went": 5, "middle_adverb went": 1, "modal go": 2, "modal not go": 1, "had gone": 1},
    "closing": {"": 4, "where": 4, "closing_adverb": 2},
    "where": {"preposition determiner place": 3, "preposition determiner adjective place": 1},
}
_VERB_FORMS = {
    name: tuple(verb[form] for verb in verbs)
    for names, verbs in (("take took taken", english.TRANSITIVE), ("go went gone", english.INTRANSITIVE))
    for form, name in enumerate(names.split())
} | {"modal": english.MODALS, "had": ("had",), "be": ("was",)}
_WORD_CLASSES = _VERB_FORMS | {
    # "The" is the commonest determiner by far.
    "determiner": ("the",) * len(english.DETERMINERS) + english.DETERMINERS,
    "subject_pronoun": english.SUBJECT_PRONOUNS,
    "object_pronoun": (*english.OBJECT_PRONOUNS, "her", "it", "you"),
    "person": english.PEOPLE,
    "thing": english.THINGS,
    "place": english.PLACES + english.THINGS,
    "adjective": english.ADJECTIVES,
    "preposition": english.PREPOSITIONS,
    "conjunction": english.CONJUNCTIONS,
    "opening_adverb": english.OPENING_ADVERBS,
    "middle_adverb": english.MIDDLE_ADVERBS,
    "closing_adverb": english.CLOSING_ADVERBS,
    "not": ("not",),
}


def generate_sentences(vocabulary: Collection[str], seed: int = 0) -> list[Sentence]:
    """Generate distinct sentences from words in the vocabulary. Returns none if it has too few."""
    rng, known = random.Random(seed), set(vocabulary)
    classes = {name: [word for word in words if word in known] for name, words in _WORD_CLASSES.items()}

    def expand(name: str, role: str) -> Iterator[Word]:
        role = name if name in ROLES else "verb" if name in _VERB_FORMS else role
        if name in classes:
            yield Word(rng.choice(classes[name] or [""]), role)
            return
        [shape] = rng.choices(list(_GRAMMAR[name]), list(_GRAMMAR[name].values()))
        for part in shape.split():
            yield from expand(part, role)

    drawn = (list(expand("sentence", "")) for _ in range(5 * _GENERATED))
    found = unique_sentences(filter(_is_english, drawn))[:_GENERATED]
    return found if can_be_probed(found) else []


def _is_english(sentence: Sequence[Word]) -> bool:
    words = [word.text for word in sentence]
    return all(words) and not ("was" in words and {"we", "they", "you"} & set(words))


def can_be_probed(sentences: Sequence[Sentence]) -> bool:
    words = [{word.text for each in sentences for word in each if word.role == role} for role in ROLES]
    return len(sentences) >= FEWEST_LABELLED and min(map(len, words)) >= _FEWEST_OF_A_CLASS


def read_treebank(path: Path) -> list[Sentence]:
    """Read a CoNLL-U file's sentences, tokenised and truncated as the circuit's training text is."""
    sentences = [
        [
            word._replace(tag="BE") if word.text in english.BE else word
            for word in sentence[:MAX_SENTENCE_WORDS]
        ]
        for sentence in read_conllu(path)
    ]
    if not can_be_probed(usable := unique_sentences(each for each in sentences if len(each) > 1)):
        raise InputError(
            f"{path} needs {FEWEST_LABELLED} different sentences, with several words as nsubj, VERB and obj."
        )
    return usable


def unique_sentences(sentences: Iterable[Sentence]) -> list[Sentence]:
    return list({tuple(word.text for word in each): each for each in sentences}.values())


def read_treebanks(paths: Iterable[Path]) -> list[Sentence]:
    files: set[Path] = set()
    for path in paths:
        inside = list(path.rglob("[!.]*.conllu")) if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path} holds no .conllu file.")
        files.update(inside)
    return unique_sentences(sentence for file in sorted(files) for sentence in read_treebank(file))

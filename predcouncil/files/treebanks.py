"""Read a CoNLL-U treebank as words labelled with their grammatical role and part of speech."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import conllu
from conllu.exceptions import ParseException

from predcouncil.errors import InputError
from predcouncil.files import corpus


class Word(NamedTuple):
    """A labelled word.

    A role covers its whole phrase: "the" is a subject in "the man left", and an auxiliary is a verb.
    """

    text: str
    role: str = ""
    tag: str = ""


_ROLE_OF_RELATION = {"nsubj": "subject", "obj": "object", "dobj": "object"}
_WITHIN_PHRASE = ("det", "amod", "compound", "nummod", "flat", "nmod:poss")


def read_conllu(path: Path) -> list[list[Word]]:
    """The file's sentences, split into words in the same way as a corpus."""
    try:
        return [list(_labelled(tree)) for tree in conllu.parse(corpus.read_book(path))]
    except (ParseException, KeyError) as error:
        raise InputError(f"{path} is not CoNLL-U, with ten columns between tabs: {error}.") from error


def _labelled(tree: conllu.TokenList) -> Iterator[Word]:
    tokens = {token["id"]: token for token in tree if isinstance(token["id"], int)}
    # "Don't" is one word in a corpus and two in a treebank. It takes the labels of its first part.
    joined = {
        token["id"][0]: token for token in tree if isinstance(token["id"], tuple) and "-" in token["id"]
    }
    end = 0
    for number, token in tokens.items():
        if number > end:
            written = joined.get(number, token)
            end = written["id"][2] if number in joined else number
            for text in corpus.words(written["form"]):
                yield Word(text, _role(token, tokens), _tag(token))


def _role(token: conllu.Token, tokens: dict[int, conllu.Token]) -> str:
    is_verb = token["upos"] in ("VERB", "AUX")
    for _ in tokens:
        if not token["deprel"].startswith(_WITHIN_PHRASE) or token["head"] not in tokens:
            break
        token = tokens[token["head"]]
    return _ROLE_OF_RELATION.get(token["deprel"].partition(":")[0], "verb" if is_verb else "")


def _tag(token: conllu.Token) -> str:
    if token["upos"] == "PRON" and token["deprel"] == "nmod:poss":
        return "DET"
    is_object = token["upos"] == "PRON" and token["deprel"] in ("obj", "iobj")
    return "OBJECT_PRONOUN" if is_object else str(token["upos"])

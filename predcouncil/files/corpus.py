"""A corpus of plain text: its books, their sentences and their words."""

import gzip
import re
import unicodedata
import zlib
from collections.abc import Iterable
from pathlib import Path

from predcouncil.errors import InputError, UnitError
from predcouncil.files.decoding import decode

MOST_BYTES = 256 * 2**20
_SUFFIXES = (".txt", ".txt.gz")

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
# Narrative prose needs none of the rules for citations in agents/sentences.py, and there is far more of it.
_STOP = re.compile(r"""(?<!\w)(\w*)[.?!]+["'”’)\]_]* (?=["'“‘(\[_]*(\w))""")
_TITLES = frozenset(["Mr", "Mrs", "Ms", "Messrs", "Mme", "Mlle", "Dr", "Prof", "Rev", "St", "Capt", "Col"])
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


def find_books(paths: Iterable[str | Path]) -> list[Path]:
    """The files named, and the .txt and .txt.gz files under the folders named, once each and by name."""
    books: set[Path] = set()
    for path in (Path(each).expanduser().resolve() for each in paths):
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        inside = [
            file for file in path.rglob("[!.]*") if file.name.lower().endswith(_SUFFIXES) and file.is_file()
        ]
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no {' or '.join(_SUFFIXES)} file.")
        books.update(inside or [path])
    return sorted(books, key=lambda book: (book.name, book))


def read_book(path: Path) -> str:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
            content = stream.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError(f"{path} has more than {MOST_BYTES >> 20} MB of text. Split it.")
        return unicodedata.normalize("NFC", decode(content))
    except (OSError, EOFError, zlib.error, UnitError) as error:
        raise InputError(f"{path} cannot be read: {error}.") from error


def sentences(text: str) -> list[str]:
    """Each on one line, as written. A blank line ends a sentence; a line break alone does not."""
    found = []
    for block in _PARAGRAPH_BREAK.split(text):
        paragraph, start = " ".join(block.split()), 0
        for stop in _STOP.finditer(paragraph):
            before, following = stop.groups()
            is_initial = len(before) == 1 and before.isupper() and before != "I"
            if not (following.islower() or is_initial or before.title() in _TITLES):
                found.append(paragraph[start : stop.end() - 1])
                start = stop.end()
        found.append(paragraph[start:])
    return [sentence for sentence in found if _WORD.search(sentence)]


def words(text: str) -> list[str]:
    """In lower case, with no punctuation but the apostrophe inside a word."""
    return _WORD.findall(text.lower().replace("’", "'"))

import gzip

import pytest

from predcouncil.errors import InputError
from predcouncil.files import corpus

TEXT = 'Chapter 1\n\nMr. J. Smith wasn’t\nat the café. "Why?" she asked. So did I. "Go!" He went.\n'


def test_sentences_end_at_stops_and_blank_lines_but_not_at_titles():
    found = corpus.sentences(TEXT)
    assert found[:3] == ["Chapter 1", "Mr. J. Smith wasn’t at the café.", '"Why?" she asked.']
    assert found[3:] == ["So did I.", '"Go!"', "He went."]
    assert corpus.words(found[1]) == ["mr", "j", "smith", "wasn't", "at", "the", "café"]


def test_a_book_reads_the_same_however_it_was_saved(tmp_path):
    (tmp_path / "a.txt").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "b.TXT").write_bytes(TEXT.encode("utf-16"))
    (tmp_path / "c.txt.gz").write_bytes(gzip.compress(TEXT.encode("cp1252")))
    (tmp_path / "._a.txt").write_bytes(b"\0")
    books = corpus.find_books([tmp_path, tmp_path / "a.txt"])
    assert [corpus.read_book(book) for book in books] == [TEXT.rstrip()] * 3


def test_bad_books_are_named(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="holds no"):
        corpus.find_books([tmp_path])
    (tmp_path / "cut.txt.gz").write_bytes(gzip.compress(TEXT.encode())[:30])
    with pytest.raises(InputError, match=r"cut\.txt\.gz cannot be read"):
        corpus.read_book(tmp_path / "cut.txt.gz")
    monkeypatch.setattr(corpus, "MOST_BYTES", 1000)
    (tmp_path / "long.txt.gz").write_bytes(gzip.compress(b"a " * 501))
    with pytest.raises(InputError, match="Split it"):
        corpus.read_book(tmp_path / "long.txt.gz")

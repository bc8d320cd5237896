import json

import numpy as np
import pytest
from praatio import textgrid

from predcouncil import InputError
from predcouncil.files.brain.transcripts import read_words

WORDS, ONSETS = ["None", "of", "us", "'ll", "say", "null"], [0.5, 1.0, 1.25, 2.0, 3.5, 4.0]
TEXT = "None of us'll say null"


def lines(header, row):
    return "\n".join([*filter(None, [header]), *(row(*each) for each in zip(WORDS, ONSETS, strict=True))])


@pytest.mark.parametrize(
    "content",
    [
        lines("word,onset,offset", lambda word, at: f"{word},{at},{at + 0.2}"),
        lines("Words\tWord Onset\tWord Offset", lambda word, at: f"{word}\t{at}\t{at + 0.2}"),
        lines("\ufeffStart (s);Text", lambda word, at: f"{at};{word}".replace(".", ",")),
        lines("onset\tduration\ttrial_type\tvalue", lambda word, at: f"{at}\t1\tword\t{word}")
        + "\n9\t1\tkey\tA",
        lines("onset\tduration\tword", lambda word, at: f"{at}\t1\t{word}") + "\n0\t9\tn/a\n2.2\t1\tsp",
        lines("Story one\n\nword,onset", lambda word, at: f"{word},{at}") + f"\nTotal,{sum(ONSETS)}",
        lines("", lambda word, at: f"{word},<unk>,{at},{at + 0.2}"),
        "word,start\n" + "\n".join(reversed(lines("", lambda word, at: f"{word},{at}").splitlines())),
    ],
)
def test_tables_as_they_come(tmp_path, content):
    (tmp_path / "words.csv").write_text(content)
    transcript = read_words(tmp_path / "words.csv")
    assert (str(transcript.text), transcript.onsets.tolist()) == (TEXT, ONSETS)


@pytest.mark.parametrize(("form", "encoding"), [("long_textgrid", "utf-16"), ("short_textgrid", "utf-8-sig")])
def test_a_textgrid_gives_its_word_tier(tmp_path, form, encoding):
    grid, path = textgrid.Textgrid(), tmp_path / "words.TextGrid"
    grid.addTier(textgrid.IntervalTier("phones", [(0, 1, "AH")], 0, 5))
    spoken = [(at, at + 0.2, word.upper()) for word, at in zip(WORDS, ONSETS, strict=True)]
    grid.addTier(textgrid.IntervalTier("Words", [*spoken, (4.5, 5, "sil")], 0, 5))
    grid.save(str(path), form, True)
    path.write_text(path.read_text(), encoding)
    transcript = read_words(path)
    assert (str(transcript.text), transcript.onsets.tolist()) == (TEXT.lower(), ONSETS)


@pytest.mark.parametrize(
    ("above", "below"),
    [("My story,,,\n,,,\n", ""), ("sep=,\n", ""), ("# From: Gentle\n", ""), ("", "\nTotal,,12.25,18.25")],
)
def test_gentles_table_may_gain_a_title_or_a_total(tmp_path, above, below):
    rows = lines("", lambda word, at: f"{word},{word},{at},{at + 1}")
    (tmp_path / "a.csv").write_text(f"{above}Well,,,\n{rows}{below}")
    assert str(read_words(tmp_path / "a.csv").text) == f"Well {TEXT}"


def test_gentle_keeps_punctuation_and_the_words_that_it_missed(tmp_path):
    text = "Well,\n“we ran” far; then sat down"
    words = [
        {
            "word": word,
            "startOffset": text.index(word),
            "endOffset": text.index(word) + len(word),
            "start": at,
        }
        for at, word in enumerate(["Well", "we", "ran", "far", "then", "sat", "down"])
    ]
    del words[2]["start"]
    words.insert(1, {"word": "um", "case": "not-found-in-transcript", "start": 0.5})
    # A change of line ends leaves the offsets stale.
    (tmp_path / "a.json").write_text(json.dumps({"transcript": text.replace("\n", "\r\n"), "words": words}))
    transcript = read_words(tmp_path / "a.json")
    assert str(transcript.text) == text.replace("\n", " ")
    assert np.flatnonzero(np.isnan(transcript.onsets)).tolist() == [2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", lines("word,onset", lambda word, at: f"{word},{1000 * at}"), "milliseconds"),
        (
            "a.csv",
            lines("word,onset", lambda word, at: f"{word},{at}") + "\nend,soon",
            "row 8, onset: 'soon'",
        ),
        ("a.csv", lines("item,when", lambda word, at: f"{word},{at}"), "word and an onset column"),
        ("a.tsv", 'word\tonset\n"Go\t1\non"\t2\n', "row 2: a quotation mark"),
        ("a.csv", "", "is empty"),
        ("a.json", "[1]", "Gentle's JSON"),
        ("a.json", '{"transcript": "We ran", "words": [{"word": "We"}, {"word": "sat"}]}', "lacks 'sat'"),
        ("a.TextGrid", "nothing of the kind", "TextGrid"),
    ],
)
def test_bad_transcripts_name_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_words(tmp_path / name)


def test_real_transcripts(data):
    folder = data / "transcript-formats"
    table, full = (read_words(folder / f"gentle/notthefall_align.{kind}") for kind in ("csv", "json"))
    assert table.text.words == full.text.words
    assert (len(table.onsets), np.isnan(table.onsets).sum()) == (150, 2)
    np.testing.assert_allclose(table.onsets, full.onsets)
    plain, numbered = (
        read_words(folder / f"textgrid/naturalstories_1{end}.TextGrid") for end in ("", "_aligned")
    )
    assert plain.text.words[:100] == numbered.text.words[:100]
    assert not set("/<") & set(str(numbered.text))
    assert str(read_words(folder / "textgrid/alice_eeg_segment1.TextGrid").text).isprintable()
    assert len(read_words(data / "alice-fmri/annotations.tsv").onsets) == 2132
    with pytest.raises(InputError, match="fewer than 5 different words"):
        read_words(folder / "bids/sub-284_task-black_events.tsv")


@pytest.mark.parametrize("sentence", ["We saw {} of them.", "Take {}", "我们昨天看见了{}个人"])
def test_sentences_are_not_read_as_words(tmp_path, sentence):
    rows = [(3 * n, 3 * n + 2, sentence.format(n)) for n in range(8)]
    (tmp_path / "a.tsv").write_text("onset\tend\ttext\n" + "".join(f"{a}\t{b}\t{c}\n" for a, b, c in rows))
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("speech", rows, 0, 30))
    grid.save(str(tmp_path / "a.TextGrid"), "long_textgrid", True)
    for name in ("a.tsv", "a.TextGrid"):
        with pytest.raises(InputError, match="times sentences or phrases"):
            read_words(tmp_path / name)


def test_a_word_may_hold_a_space_and_stand_beside_its_sentence(tmp_path):
    rows = lines("text,word,onset", lambda word, at: f"{TEXT},{word},{at}")
    (tmp_path / "a.csv").write_text(f"{rows}\nIn New York,New York,5")
    assert read_words(tmp_path / "a.csv").text.words == (*WORDS, "New York")

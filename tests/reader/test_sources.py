import subprocess
import sys

import pytest

from predcouncil.agents.reader.limits import MAX_TEXT_BYTES
from predcouncil.agents.reader.sources import find_sources
from predcouncil.errors import InputError


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("text")
    return [folder / name for name in names]


def test_a_folder_gives_its_papers_once_and_in_order(tmp_path):
    papers = write(tmp_path, "a.PDF", "b.md", "sub/a.pdf", "sub/c.xml")
    write(tmp_path, "README.md", "notes.txt", "._a.pdf", ".git/x.txt", "t.csv", "refs.bib")
    write(tmp_path, "map/paper.md", "map/paper.json")
    (tmp_path / "sub" / "up").symlink_to(tmp_path)
    assert find_sources([tmp_path, papers[0]]) == (papers, [])


def test_a_file_that_is_named_is_read_or_reported(tmp_path):
    notes, other, large = write(tmp_path, "notes.txt", "a.docx", "large.txt")
    with large.open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    found, failures = find_sources([notes, other, large])
    assert found == [notes]
    assert [(f.item, f.cause[:12]) for f in failures] == [
        ("a.docx", "not a format"),
        ("large.txt", "the file is "),
    ]


def test_no_papers_is_an_error(tmp_path):
    with pytest.raises(InputError, match="No papers"):
        find_sources([tmp_path])
    with pytest.raises(InputError, match="does not exist"):
        find_sources([tmp_path / "gone"])


@pytest.mark.parametrize(
    "field",
    [
        "Snapshot:files/1/page.html:text/html;Full Text PDF:files/1/Tönes_a b.pdf:application/pdf",
        "files/1/Tönes_a b.pdf",
        ":files/1/Tönes\\_a b.pdf:PDF",
        ':files/1/T{\\"{o}}nes{\\_}a b.pdf:pdf',
        "PDF:C\\:\\\\Users\\\\me\\\\files\\\\1\\\\Tönes_a b.pdf:application/pdf",
    ],
)
def test_bibtex(tmp_path, field):
    paper = write(tmp_path, "files/1/Tönes_a b.pdf")
    export = tmp_path / "library.bib"
    entries = (
        f"@article{{one, file = {{{field}}}}}\n@article{{two, file = {{gone.pdf}}}}\n@book{{three, year = 1}}"
    )
    export.write_text(entries, encoding="utf-8-sig")
    found, failures = find_sources([export])
    assert found == paper
    assert [failure.item for failure in failures] == ["library.bib: two", "library.bib: three"]
    assert "gone.pdf is missing" in failures[0].cause


def test_ris(tmp_path):
    papers = write(tmp_path, "files/1/a; b.pdf", "elsewhere/c d.pdf")
    export = tmp_path / "library.RIS"
    records = [
        "L2  - page.html\nL1  - files/1/a; b.pdf",
        f"L1  - {papers[1].as_uri()}",
        "TI  - Lost\nL1  - gone.pdf",
    ]
    export.write_text("\nER  - \n\n".join(f"TY  - JOUR\n{record}" for record in records), newline="\r\n")
    found, failures = find_sources([export])
    assert found == papers
    assert [failure.item for failure in failures] == ["library.RIS: Lost"]


def test_the_coordinators_modules_are_light():
    modules = "agents.reader.sources", "analysis.literature.versions", "files.markdown"
    code = f"import sys, {', '.join(f'predcouncil.{name}' for name in modules)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pymupdf", "numpy", "pandas"} & set(loaded.split())

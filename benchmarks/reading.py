"""How right and how fast the reader is, beside PyMuPDF's plain text and pymupdf4llm.

    PREDCOUNCIL_TEST_DATA=DIR python benchmarks/reading.py [--skip-pymupdf4llm] [--crops FOLDER] [--misses]

DIR/papers holds pdf/, jats/ and manifest.csv. Whether a crop is whole can only be seen: --crops saves them.
"""

import argparse
import csv
import os
import re
import time
import unicodedata
from collections.abc import Callable
from pathlib import Path

import pymupdf
from defusedxml import ElementTree

from predcouncil.agents.reader.read import read_paper

# Each reader gives the pieces of text that a quote must be found within.
Reader = Callable[[Path], list[str]]


def ours(pdf: Path) -> list[str]:
    return [passage.text for passage in read_paper(pdf.name, pdf.read_bytes(), render=False).paper.passages]


def plain_text(pdf: Path) -> list[str]:
    return ["".join(page.get_text() for page in pymupdf.open(pdf))]


def markdown(pdf: Path) -> list[str]:
    import pymupdf4llm

    return [re.sub(r"[*_]|</?su[bp]>", "", pymupdf4llm.to_markdown(str(pdf), use_ocr=False))]


def true_sentences(jats: Path) -> list[str]:
    """The body's sentences that hold no formula, found with none of the reader's code."""
    body = ElementTree.parse(jats).find("body")
    for element in list(body.iter()):
        is_formula = element.tag.endswith(("formula", "}math"))
        if is_formula or element.tag in ("fig", "fig-group", "table-wrap", "supplementary-material", "media"):
            tail = element.tail
            element.clear()
            element.text, element.tail = "\0" if is_formula else " ", tail
    paragraphs = (" ".join("".join(p.itertext()).split()) for p in body.iter("p"))
    sentences = (s for p in paragraphs for s in re.split(r"(?<=[\w)]{2}[.?]) (?=[A-Z])", p))
    return [sentence for sentence in sentences if "\0" not in sentence and sentence.count(" ") >= 5]


def letters(text: str) -> str:
    """Tests order and completeness alone."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def words(text: str) -> str:
    """Tests spaces and hyphens within words too."""
    return " ".join(re.findall(r"[a-z]+(?:-[a-z]+)*", unicodedata.normalize("NFKD", text).casefold()))


def broken(sentences: list[str], pieces: list[str], form: Callable[[str], str]) -> list[str]:
    text = "\n".join(map(form, pieces))
    return [sentence for sentence in sentences if form(sentence) not in text]


def compare(name: str, reader: Reader, papers: Path, pages: int, show_misses: bool) -> None:
    start = time.process_time()
    texts = {pdf.stem: reader(pdf) for pdf in sorted(papers.glob("pdf/*.pdf"))}
    speed = pages / (time.process_time() - start)
    truth = {xml.stem: true_sentences(xml) for xml in sorted(papers.glob("jats/*.xml")) if xml.stem in texts}
    total = sum(map(len, truth.values()))
    cut, misspelt = (
        [sentence for stem in truth for sentence in broken(truth[stem], texts[stem], form)]
        for form in (letters, words)
    )
    print(
        f"{name:12} {speed:6.1f} pages per CPU second; of {total} sentences "
        f"{1 - len(cut) / total:.1%} unbroken, "
        f"{1 - len(misspelt) / total:.1%} with every word and hyphen right"
    )
    if show_misses:
        print(*dict.fromkeys(cut + misspelt), sep="\n")


def against_manifest(papers: Path, manifest: list[dict[str, str]], crops: Path | None) -> None:
    right = dict.fromkeys(("title", "first_author", "year", "doi"), 0)
    found = strays = 0
    start = time.process_time()
    for row in manifest:
        reading = read_paper(row["file"], (papers / "pdf" / row["file"]).read_bytes())
        for key in right:
            right[key] += str(getattr(reading.paper, key)).casefold() == row[key].casefold()
        expected = {f"Figure {number + 1}" for number in range(int(row["n_main_figures"]))}
        cropped = len(expected & {figure.label for figure in reading.paper.figures if figure.image})
        found, strays = found + cropped, strays + len(reading.crops) - cropped
        if crops:
            crops.mkdir(parents=True, exist_ok=True)
            for name, png in reading.crops.items():
                (crops / f"{Path(row['file']).stem}-{name}").write_bytes(png)
    print(f"Right of {len(manifest)}: {right}")
    figures = sum(int(row["n_main_figures"]) for row in manifest)
    print(f"{found} of {figures} figures cropped and captioned, {strays} strays")
    print(f"{time.process_time() - start:.1f} CPU seconds with the crops rendered")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip-pymupdf4llm", action="store_true", help="it takes minutes")
    parser.add_argument("--crops", type=Path, help="save the crops in this folder")
    parser.add_argument("--misses", action="store_true", help="print the sentences that we get wrong")
    options = parser.parse_args()
    papers = Path(os.environ["PREDCOUNCIL_TEST_DATA"]) / "papers"
    manifest = list(csv.DictReader((papers / "manifest.csv").read_text(encoding="utf-8").splitlines()))
    pages = sum(int(row["pages"]) for row in manifest)
    compare("predcouncil", ours, papers, pages, options.misses)
    against_manifest(papers, manifest, options.crops)
    compare("get_text", plain_text, papers, pages, False)
    if not options.skip_pymupdf4llm:
        compare("pymupdf4llm", markdown, papers, pages, False)


if __name__ == "__main__":
    main()

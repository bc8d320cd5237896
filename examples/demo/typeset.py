"""Typeset the demo's fictional papers as PDFs: python examples/demo/typeset.py FOLDER"""

import sys
from html import escape
from pathlib import Path
from typing import Any

import pymupdf
import yaml

NOTICE = "FICTIONAL PAPER, written as a sample for predcouncil. Its data are made up."
STYLE = "* {font-family: serif; font-size: 10pt} h1 {font-size: 17pt} h2 {font-size: 12pt; margin-bottom: 0}"


def typeset(paper: dict[str, Any]) -> bytes:
    document = pymupdf.open()
    html = f"<h1>{escape(paper['title'])}</h1>" + "".join(
        f"<h2>{escape(heading)}</h2>" + "".join(f"<p>{escape(part)}</p>" for part in text.splitlines())
        for heading, text in paper["sections"].items()
    )
    document.new_page().insert_htmlbox((72, 72, 523, 770), html, css=STYLE)
    draw_figure(document.new_page(), **paper["figure"])
    for page in document:
        page.insert_text((72, 40), f"{NOTICE} © {paper['year']}", fontsize=8, color=(0.7, 0, 0))
    document.set_metadata({"title": paper["title"], "subject": NOTICE})
    # Without a fresh id the bytes are the same every time, so a second demo finds its work done.
    return document.tobytes(garbage=3, deflate=True, no_new_id=True)


def draw_figure(page: pymupdf.Page, caption: str, axis: str, bars: dict[str, float]) -> None:
    left, top, right, bottom = 150, 100, 450, 300
    page.draw_polyline([(left, top), (left, bottom), (right, bottom)], closePath=False)
    page.insert_text((left - 12, bottom - 50), axis, fontsize=9, rotate=90)
    step = (right - left) / len(bars)
    for index, (label, value) in enumerate(bars.items()):
        x, y = left + step * (index + 0.25), bottom - 180 * value / max(bars.values())
        page.draw_rect((x, y, x + step / 2, bottom), color=None, fill=(0.2, 0.4, 0.7))
        page.insert_text((x + 4, y - 4), str(value), fontsize=9)
        page.insert_text((x + 4, bottom + 13), label, fontsize=9)
    page.insert_htmlbox((72, 330, 523, 400), f"<p><b>Figure 1.</b> {escape(caption)}</p>", css=STYLE)


def write_papers(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for paper in yaml.safe_load(Path(__file__).with_name("papers.yaml").read_bytes()):
        (folder / f"{paper['file']}.pdf").write_bytes(typeset(paper))


if __name__ == "__main__":
    write_papers(Path(sys.argv[1]))

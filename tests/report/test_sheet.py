"""The report that the speech, training, cerebellar and IM-LEPP jobs share, in a real browser."""

from io import BytesIO

import numpy as np
from PIL import Image

from predcouncil.report.sheet import Picture, Plot, ReportPage, Section, render_sheet
from predcouncil.report.tables import Table

MARKUP = '</script><img src="https://example.invalid/x" onerror="throw 1"><b>bold</b>'


def test_every_part_is_drawn_offline_and_a_users_text_stays_text(visit, tmp_path):
    Image.new("RGB", (7, 5)).save(picture := BytesIO(), "png")
    bars = {"type": "bar", "name": MARKUP, "x": [MARKUP, "b", "c"], "y": np.array([1, np.nan, 2])}
    parts = [
        MARKUP,
        Plot(MARKUP, [bars], x=MARKUP, y="r", caption=MARKUP, layout={"showlegend": True}),
        Picture(MARKUP, picture.getvalue()),
        Table(MARKUP, {"Name": "text", "Value": "small"}, [(MARKUP, np.float32(0.25)), ("none", np.nan)]),
    ]
    sheet = ReportPage("Kind", MARKUP, MARKUP, [MARKUP], [Section(MARKUP, parts)], [MARKUP], MARKUP)
    (tmp_path / "report.html").write_text(render_sheet(sheet), encoding="utf-8")
    page = visit(tmp_path)
    assert page.faults == []
    assert page.locator("b").count() == 0
    assert page.locator(".findings li").inner_text() == MARKUP
    assert page.locator(".legendtext").text_content() == MARKUP
    assert page.locator(".xtitle").text_content() == MARKUP
    assert page.locator("#section-0 td").first.text_content() == MARKUP
    assert page.locator("img").evaluate("image => image.naturalWidth") == 7

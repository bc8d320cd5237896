"""Sets a fictional paper in many layouts, so that tests know its true text."""

import random
from dataclasses import dataclass

import pymupdf

TITLE = "Laminar responses to a missing tone in an invented cortex"
DOI = "10.5555/invented.2031.042"
_SUBJECTS = ["Superficial neurons", "Deep pyramidal cells", "The recorded units", "Top-down projections"]
_VERBS = ["responded strongly to", "were suppressed by", "adapted slowly after", "carried information about"]
_OBJECTS = ["the unexpected tone", "each repeated stimulus", "a rare omission", "the predictable sequence"]
_TAILS = ["in session {}", "during block {} (see Fig. 1)", "at {}.5 ms, e.g. in the awake state", "on day {}"]


@dataclass(frozen=True)
class Layout:
    columns: int = 1
    size: float = 10
    leading: float = 1.25
    font: str = "tiro"
    heading_font: str = "hebo"
    heading_size: float = 12
    numbered: bool = False
    justified: bool = False
    line_numbers: bool = False
    indent: bool = True
    caption_above: bool = False
    figures_last: bool = False
    raster: bool = False
    shuffled: bool = False  # the order in which lines are written to the file
    page: tuple[float, float] = (595, 842)


def content(seed=0):
    """(heading, level, paragraphs), each paragraph a list of sentences that occur once."""
    rng = random.Random(seed)
    count = iter(range(10, 10_000))

    def sentence():
        parts = (rng.choice(words) for words in (_SUBJECTS, _VERBS, _OBJECTS, _TAILS))
        return " ".join(parts).format(next(count)) + "."

    def paragraphs(n):
        return [[sentence() for _ in range(rng.randint(3, 14))] for _ in range(n)]

    return [
        ("Abstract", 1, paragraphs(1)),
        ("Introduction", 1, paragraphs(4)),
        ("Results", 1, []),
        ("Responses by layer", 2, paragraphs(6)),
        ("Effects of repetition", 2, paragraphs(6)),
        ("Discussion", 1, paragraphs(4)),
        ("Acknowledgements", 1, [["We thank the invented foundation for its invented support."]]),
        (
            "References",
            1,
            [[f"{n}. Invented Society (2020). Cited work number {n}. J Inv 1, 2."] for n in (1, 2, 3)],
        ),
        ("Methods", 1, paragraphs(2)),
    ]


def caption(number):
    return (
        f"Figure {number}. Firing rates in condition {number}. Bars show the mean over all invented sessions."
    )


class Typesetter:
    def __init__(self, layout):
        self.layout = layout
        self.pdf = pymupdf.open()
        self.width = (layout.page[0] - 130 - 16 * (layout.columns - 1)) / layout.columns
        self.marks = []
        self.figures = {}
        self.line_number = 0
        self.new_page()

    def new_page(self):
        self.page = self.pdf.new_page(width=self.layout.page[0], height=self.layout.page[1])
        self.column, self.top, self.y = 0, 70, 70
        self.put(65, 36, f"Invented Journal 12 (2031) doi:{DOI}", "helv", 7)
        self.put(290, self.layout.page[1] - 30, str(len(self.pdf)), "helv", 8)

    def put(self, x, y, text, font, size):
        self.marks.append((self.page.number, x, y, text, font, size))

    @property
    def x(self):
        return 65 + self.column * (self.width + 16)

    def need(self, height):
        if self.y + height > self.layout.page[1] - 65:
            self.column, self.y = self.column + 1, self.top
            if self.column == self.layout.columns:
                self.new_page()

    def text(self, text, font, size, indent=0, width=None):
        def length(words):
            return pymupdf.get_text_length(" ".join(words), font, size)

        words = text.split()
        while words:
            room = (width or self.width) - indent
            count = next((n for n in range(1, len(words)) if length(words[: n + 1]) > room), len(words))
            line, words = words[:count], words[count:]
            self.need(size * self.layout.leading)
            self.y += size * self.layout.leading
            if self.layout.justified and words and count > 1:
                extra = (room - length(line)) / (count - 1)
                for n, word in enumerate(line):
                    self.put(self.x + indent + length([*line[:n], ""]) + n * extra, self.y, word, font, size)
            else:
                self.put(self.x + indent, self.y, " ".join(line), font, size)
            if self.layout.line_numbers:
                self.line_number += 1
                self.put(30, self.y, str(self.line_number), font, 9)
            indent = 0

    def figure(self, number):
        self.need(230)
        self.y += 12
        if self.layout.caption_above:
            self.text(caption(number), self.layout.font, self.layout.size - 1.5)
        box = pymupdf.Rect(self.x + 14, self.y + 14, self.x + self.width, self.y + 124)
        for left in (box.x0, box.x1 - box.width * 0.4):
            panel = pymupdf.Rect(left, box.y0, left + box.width * 0.4, box.y1)
            if self.layout.raster:
                picture = pymupdf.Pixmap(pymupdf.csRGB, (0, 0, 8, 8))
                picture.clear_with(90)
                self.page.insert_image(panel, pixmap=picture, keep_proportion=False)
            else:
                self.page.draw_polyline([panel.tl, panel.bl, panel.br])
                self.page.draw_rect(panel + (10, 30, -20, 0), fill=(0.2, 0.4, 0.8))  # noqa: RUF005
            self.put(panel.x0 + 4, panel.y1 + 11, "Axis label", "helv", 7)
        self.figures[f"Figure {number}"] = self.page.number + 1, box
        self.y += 145
        if not self.layout.caption_above:
            self.text(caption(number), self.layout.font, self.layout.size - 1.5)
        self.y += 14

    def finish(self):
        if self.layout.shuffled:
            random.Random(0).shuffle(self.marks)
        shapes = [page.new_shape() for page in self.pdf]
        for number, x, y, text, font, size in self.marks:
            shapes[number].insert_text((x, y), text, fontname=font, fontsize=size)
        for shape in shapes:
            shape.commit()
        return self.pdf.tobytes()


def typeset(layout, seed=0):
    """The PDF, and the page and box of each figure."""
    setter = Typesetter(layout)
    setter.text(TITLE, layout.heading_font, 18, width=layout.page[0] - 130)
    setter.y += 8
    setter.text("Department of Invention, University of Nowhere", layout.font, 9, width=400)
    setter.top = setter.y = setter.y + 16
    numbers = [0, 0]
    for heading, level, paragraphs in content(seed):
        numbers = [numbers[0] + 1, 0] if level == 1 else [numbers[0], numbers[1] + 1]
        label = ".".join(map(str, numbers[:level])) + ". " if layout.numbered else ""
        setter.need(90)
        setter.y += layout.size
        setter.text(
            label + heading,
            layout.heading_font,
            layout.heading_size - (level - 1) * 1.5 * (not layout.numbered),
        )
        for index, paragraph in enumerate(paragraphs):
            setter.text(" ".join(paragraph), layout.font, layout.size, indent=14 * layout.indent)
            setter.y += 0 if layout.indent else layout.size * 0.8
            if level == 2 and index == 2 and not layout.figures_last:
                setter.figure(numbers[1])
    for number in (1, 2) if layout.figures_last else ():
        setter.new_page()
        setter.figure(number)
    return setter.finish(), setter.figures


def note(*blocks):
    """A one-page PDF of (text, font, size) blocks."""
    pdf = pymupdf.open()
    page, y = pdf.new_page(), 60
    for text, font, size in blocks:
        y = 800 - page.insert_textbox((60, y, 535, 800), text, fontname=font, fontsize=size) + 8
    return pdf.tobytes()


def scanned(source, pages=None):
    """The PDF with those pages (or all) replaced by pictures of them."""
    original, pdf = pymupdf.open(stream=source), pymupdf.open()
    for page in original:
        if pages is None or page.number + 1 in pages:
            picture = page.get_pixmap(dpi=200, colorspace="gray")
            pdf.new_page(width=page.rect.width, height=page.rect.height).insert_image(
                page.rect, pixmap=picture
            )
        else:
            pdf.insert_pdf(original, from_page=page.number, to_page=page.number)
    return pdf.tobytes(deflate=True)

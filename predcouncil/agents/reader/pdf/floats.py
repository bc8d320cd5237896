"""Records for figures and tables (floats), and for the page layout that they are extracted from."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from predcouncil.agents.reader.pdf.blocks import (
    BodyStyle,
    TextBlock,
    ends_sentence,
)
from predcouncil.agents.reader.pdf.geometry import Box, union
from predcouncil.agents.reader.pdf.pages import Page
from predcouncil.agents.reader.pdf.spans import Line
from predcouncil.agents.reader.sections import is_standard


@dataclass(eq=False)
class Float:
    label: str
    caption: list[TextBlock]
    region: tuple[Page, Box] | None = None
    cells: list[Line] = field(default_factory=list)

    @property
    def is_table(self) -> bool:
        return "Table" in self.label

    @property
    def page(self) -> int:
        return self.region[0].number if self.region else self.caption[0].page

    @property
    def box(self) -> Box:
        return union(block.box for block in self.caption if block.page == self.caption[0].page)


@dataclass
class PageLayout:
    """A page whose blocks and graphics are being assigned to floats or to the running text."""

    page: Page
    blocks: list[TextBlock]
    floats: list[Float] = field(default_factory=list)
    pieces: list[Box] = field(default_factory=list)  # groups of graphics that belong to no float yet

    def take(self, blocks: Iterable[TextBlock]) -> None:
        taken = set(blocks)
        self.blocks = [block for block in self.blocks if block not in taken]


def is_running_text(block: TextBlock, body: BodyStyle) -> bool:
    if is_standard(block.text) and block.size >= body.size * 0.95 and block.text[0].isupper():
        return True
    is_full = block.box.width > 0.7 * body.width and len(block.words) >= 6
    is_set_as_body = body.has_size(block) and block.font == body.font
    return (
        is_set_as_body
        and block.is_wordy
        and (is_full or (ends_sentence(block.text) and len(block.words) > 1) or len(block.words) > 25)
    )

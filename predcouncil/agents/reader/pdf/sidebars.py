"""Find text that is outside the running text: margin notes and boxes."""

from predcouncil.agents.reader.pdf.blocks import BodyStyle, TextBlock
from predcouncil.agents.reader.pdf.geometry import clusters
from predcouncil.agents.reader.pdf.pages import Page
from predcouncil.agents.reader.sections import is_standard


def without_margin_notes(blocks: list[TextBlock], body: BodyStyle) -> list[TextBlock]:
    columns = [block.box for block in blocks if block.box.width > 0.6 * body.width and body.has_size(block)]

    def is_note(block: TextBlock) -> bool:
        is_small = block.size < 0.955 * body.size and block.box.width < 0.55 * body.width
        is_beside = any(block.box.distance(column) < body.width for column in columns)
        return (
            is_small
            and is_beside
            and not is_standard(block.text)
            and not any(
                other.box.x_overlap(block.box) > 0 and other.box.width > 0.6 * body.width for other in blocks
            )
        )

    return [block for block in blocks if not is_note(block)]


def boxed(blocks: list[TextBlock], page: Page, body: BodyStyle) -> list[TextBlock]:
    """The blocks in framed or tinted boxes. Their headings start no section, and sentences run past them."""
    edges = [g for g in page.graphics if max(g.width, g.height) > 5 * body.size]
    frames = [frame for frame in clusters(edges, 3) if frame.area < 0.7 * page.box.area]
    boxes = [[block for block in blocks if frame.covers(block.box)] for frame in frames]
    return [block for box in boxes if not any(is_standard(other.text) for other in box) for block in box]

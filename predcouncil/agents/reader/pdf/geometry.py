"""Rectangles on a page, in points from its top left. Plain tuples: pymupdf.Rect is far too slow here."""

from collections.abc import Iterable
from typing import NamedTuple


class Box(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return self.width * self.height

    def x_overlap(self, other: "Box") -> float:
        """The width that the two share; negative for a gap."""
        return min(self.x1, other.x1) - max(self.x0, other.x0)

    def y_overlap(self, other: "Box") -> float:
        return min(self.y1, other.y1) - max(self.y0, other.y0)

    def distance(self, other: "Box") -> float:
        return max(-self.x_overlap(other), -self.y_overlap(other))

    def covers(self, other: "Box", share: float = 0.8) -> bool:
        return self.x_overlap(other) >= share * other.width and self.y_overlap(other) >= share * other.height


def union(boxes: Iterable[Box]) -> Box:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return Box(min(x0), min(y0), max(x1), max(y1))


def clusters(boxes: list[Box], gap: float) -> list[Box]:
    """The bounds of each group of boxes that lie within `gap` of one another."""
    while True:
        merged: list[Box] = []
        for box in boxes:
            # Marks are mostly drawn beside the last, so the search starts there.
            for index in range(len(merged) - 1, -1, -1):
                x0, y0, x1, y1 = merged[index]
                if box.x0 <= x1 + gap and x0 <= box.x1 + gap and box.y0 <= y1 + gap and y0 <= box.y1 + gap:
                    merged[index] = Box(min(x0, box.x0), min(y0, box.y0), max(x1, box.x1), max(y1, box.y1))
                    break
            else:
                merged.append(box)
        if len(merged) == len(boxes):
            return merged
        boxes = merged

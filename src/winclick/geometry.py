"""Points and boxes, in pixels of the upright image, with the origin at its top left corner."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Point(NamedTuple):
    x: int
    y: int

    @property
    def center(self) -> "Point":
        return self


class Box(NamedTuple):
    """The pixels x1 <= x < x2, y1 <= y < y2."""

    x1: int
    y1: int
    x2: int
    y2: int

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        x1, y1, x2, y2 = zip(*boxes, strict=True)
        return cls(min(x1), min(y1), max(x2), max(y2))

    @classmethod
    def rounded(cls, x1: float, y1: float, x2: float, y2: float) -> "Box":
        return cls(round(x1), round(y1), round(x2), round(y2))

    @property
    def width(self) -> int:
        return self.x2 - self.x1

    @property
    def height(self) -> int:
        return self.y2 - self.y1

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def center(self) -> Point:
        return Point((self.x1 + self.x2) // 2, (self.y1 + self.y2) // 2)

    def contains(self, point: Point) -> bool:
        return self.x1 <= point.x < self.x2 and self.y1 <= point.y < self.y2

    def distance(self, point: Point) -> float:
        """From the point to the box's nearest edge; 0 inside."""
        dx = max(self.x1 - point.x, 0, point.x - self.x2 + 1)
        dy = max(self.y1 - point.y, 0, point.y - self.y2 + 1)
        return float((dx * dx + dy * dy) ** 0.5)

    def share_inside(self, other: "Box") -> float:
        width = min(self.x2, other.x2) - max(self.x1, other.x1)
        height = min(self.y2, other.y2) - max(self.y1, other.y1)
        return max(width, 0) * max(height, 0) / max(self.area, 1)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.share_inside(other) * self.area
        return shared / max(self.area + other.area - shared, 1)

    def grown(self, dx: int, dy: int) -> "Box":
        return Box(self.x1 - dx, self.y1 - dy, self.x2 + dx, self.y2 + dy)

    def within(self, width: int, height: int) -> "Box":
        """The part that lies on an image of this size."""
        return Box(*(min(max(v, 0), limit) for v, limit in zip(self, (width, height) * 2, strict=True)))

    @property
    def slices(self) -> tuple[slice, slice]:
        """Rows and columns, to index an image."""
        return slice(max(self.y1, 0), max(self.y2, 0)), slice(max(self.x1, 0), max(self.x2, 0))


def as_xyxy(boxes: Iterable[Box]) -> Floats:
    return np.array(list(boxes), dtype=np.float32).reshape(-1, 4)

"""Pictures of answers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from PIL import Image, ImageDraw

from winclick.elements import Element, Match, Role
from winclick.errors import InputError
from winclick.geometry import Box, Point
from winclick.images import Pixels
from winclick.storage import replacing

_COLOURS = {Role.TEXT: "#00a650", Role.ICON: "#e8112d"}
_WIDGET, _ANSWER, _DOUBT = "#0063e5", "#e8112d", "#ff9500"
_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".webp")


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in one of {', '.join(_SUFFIXES)}")


class Drawing:
    def __init__(self, pixels: Pixels) -> None:
        self._image = Image.fromarray(pixels)
        self._pen = ImageDraw.Draw(self._image)
        self._width = max(1, min(self._image.size) // 600)

    def elements(self, elements: Iterable[Element]) -> Self:
        """Text is green, icons are red and widgets are blue."""
        for element in elements:
            self._outline(element.box, _COLOURS.get(element.role, _WIDGET), self._width)
        return self

    def doubts(self, matches: Iterable[Match]) -> Self:
        for rank, match in enumerate(matches, 1):
            self._outline(match.box.grown(2, 2), _DOUBT, self._width + 1)
            corner, size = (match.box.x2 + 6, match.box.y1 - 4), 10 + 4 * self._width
            self._pen.text(corner, str(rank), "black", font_size=size, stroke_width=2, stroke_fill=_DOUBT)
        return self

    def answer(self, point: Point, box: Box | None = None) -> Self:
        if box:
            self._outline(box.grown(2, 2), _ANSWER, self._width + 1)
        self._pen.circle(point, 2 + self._width, fill=_ANSWER, outline="white")
        return self

    def save(self, path: Path) -> None:
        check_picture_name(path)
        with replacing(path) as partial:
            self._image.save(partial)

    def _outline(self, box: Box, colour: str, width: int) -> None:
        x1, y1, x2, y2 = box.grown(width, width)
        self._pen.rectangle((x1, y1, x2 - 1, y2 - 1), outline=colour, width=width)

"""The one interface behind which every engine sits."""

import math
import unicodedata
from numbers import Real
from typing import Protocol

from winclick.elements import Element, Match
from winclick.errors import InputError
from winclick.geometry import Point
from winclick.images import ImageSource, Pixels

MAX_INSTRUCTION = 1000


class Grounder(Protocol):
    def locate(self, image: ImageSource, instruction: str) -> Match:
        """The control that the instruction means. Raises NotFound or Ambiguous rather than guess."""

    def candidates(self, image: ImageSource, instruction: str) -> list[Match]:
        """Possible answers, best first. Never refuses, and is empty only if the screen is."""

    def describe(self, image: ImageSource, point: tuple[float, float]) -> str:
        """What is at the point. Raises NotFound if nothing is."""

    def parse(self, image: ImageSource) -> list[Element]:
        """Everything on the screen, in reading order."""


def clean_instruction(instruction: str) -> str:
    if not isinstance(instruction, str):
        raise InputError(f"the instruction must be text, not {type(instruction).__name__}")
    if len(instruction) > MAX_INSTRUCTION:
        raise InputError(f"the instruction has {len(instruction):,} characters; the limit is {MAX_INSTRUCTION:,}")
    # Pasted text brings invisible marks with it.
    visible = "".join(c for c in " ".join(instruction.split()) if unicodedata.category(c)[0] != "C")
    if not visible.strip():
        raise InputError("the instruction is empty")
    return visible.strip()


def point_on(pixels: Pixels, point: tuple[float, float]) -> Point:
    if not hasattr(point, "__len__") or len(point) != 2 or not all(isinstance(v, Real) for v in point):
        raise InputError(f"the point must be two numbers, x and y, not {point!r}")
    (x, y), (height, width) = point, pixels.shape[:2]
    if not (0 <= x < width and 0 <= y < height):
        raise InputError(f"the point ({x:g}, {y:g}) is off the image, which is {width} x {height}")
    return Point(math.floor(x), math.floor(y))

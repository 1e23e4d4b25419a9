"""The image that a model sees: its size, and where the screenshot lies in it."""

import math
from dataclasses import dataclass

from PIL import Image

Size = tuple[int, int]  # width, height


class Frame:
    """The screenshot as it is. Subclasses scale or pad it."""

    def scaled(self, size_wh: Size) -> Size:
        """The screenshot's size within the frame, at whose top left corner it lies."""
        return size_wh

    def whole(self, size_wh: Size) -> Size:
        """The frame's size, with any padding."""
        return self.scaled(size_wh)

    def fit(self, image: Image.Image) -> Image.Image:
        scaled, whole = self.scaled(image.size), self.whole(image.size)
        if image.mode != "RGB":
            image = image.convert("RGB")
        if scaled != image.size:
            image = image.resize(scaled, Image.Resampling.BICUBIC)
        if whole == scaled:
            return image
        canvas = Image.new("RGB", whole, "white")
        canvas.paste(image)
        return canvas


@dataclass(frozen=True)
class Patches(Frame):
    """Sides that are multiples of `factor` and an area within limits, which the model's processor leaves alone."""

    factor: int
    min_area: int
    max_area: int

    def scaled(self, size_wh: Size) -> Size:
        width, height = (max(side / self.factor, 1) for side in size_wh)  # in patches, as is all below
        least, most = self.min_area / self.factor**2, self.max_area / self.factor**2
        columns, rows = round(width), round(height)
        if columns * rows > most:
            shrink = math.sqrt(width * height / most)
            columns, rows = (min(max(int(side / shrink), 1), int(most)) for side in (width, height))
        elif columns * rows < least:
            grow = math.sqrt(least / (width * height))
            columns, rows = math.ceil(width * grow), math.ceil(height * grow)
        return columns * self.factor, rows * self.factor


@dataclass(frozen=True)
class Canvas(Frame):
    """A white canvas of one size, which the screenshot fills as far as its shape allows."""

    width: int
    height: int

    def scaled(self, size_wh: Size) -> Size:
        width, height = size_wh
        if width * self.height > height * self.width:
            return self.width, max(height * self.width // width, 1)
        return max(width * self.height // height, 1), self.height

    def whole(self, size_wh: Size) -> Size:
        return self.width, self.height

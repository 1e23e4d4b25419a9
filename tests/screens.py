"""Screens for tests, drawn by other code and in another font than the training screens."""

import json
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from winclick import Box

EDITOR = Path(__file__).parent.parent / "examples" / "editor.png"
EDITOR_ITEMS = EDITOR.with_suffix(".json")
TARGETS = {
    row["instruction"]: Box(x, y, x + width, y + height)
    for row in json.loads(EDITOR_ITEMS.read_text())
    for x, y, width, height in [row["bbox"]]
}
BOLD = TARGETS["make the text bold"]
FONT = ImageFont.load_default(15)


def buttons(*captions):
    """A dialog with a column of buttons, and their boxes."""
    image = Image.new("RGB", (480, 60 + 56 * len(captions)), "#f0f0f0")
    pen, boxes = ImageDraw.Draw(image), [Box(140, 40 + 56 * i, 330, 72 + 56 * i) for i in range(len(captions))]
    for caption, box in zip(captions, boxes, strict=True):
        pen.rectangle(box, "#e1e1e1", "#adadad")
        pen.text(box.center, caption, "black", FONT, "mm")
    return image, boxes


def form(*labels):
    """A dialog with an empty field beside each label, and the fields' boxes."""
    image = Image.new("RGB", (520, 60 + 44 * len(labels)), "#f0f0f0")
    pen, boxes = ImageDraw.Draw(image), [Box(180, 30 + 44 * i, 470, 58 + 44 * i) for i in range(len(labels))]
    for label, box in zip(labels, boxes, strict=True):
        pen.rectangle(box, "white", "#7a7a7a")
        pen.text((24, box.center.y), f"{label}:", "black", FONT, "lm")
    return image, boxes

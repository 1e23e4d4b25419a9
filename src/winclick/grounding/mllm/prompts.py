"""The paper's two questions and its way of writing coordinates, shared by training and inference.

Coordinates are plain text: shares of the image's width and height, with two decimals.
"""

import re

from winclick.geometry import Box, Point

_CONTROL_TOKEN = re.compile(r"<(?=[|/\w])|\[(?=/?(?:INST|IMG))")


def as_plain_text(text: str) -> str:
    """Breaks up what a tokenizer would take for a control token, such as <image> or <|end|>."""
    return _CONTROL_TOKEN.sub(r"\g<0> ", text)


def write_place(place: Point | Box, size_wh: tuple[int, int]) -> str:
    """ "(0.52,0.35)" for a point, and four such numbers for a box."""
    return "(" + ",".join(f"{value / size_wh[i % 2]:.2f}" for i, value in enumerate(place)) + ")"


def forward_prompt(instruction: str) -> str:
    return f"Where should I click to {as_plain_text(instruction)}?"


def reverse_prompt(place: Point | Box, size_wh: tuple[int, int]) -> str:
    return f"What is the control at {write_place(place, size_wh)}?"

"""One question to a multimodal model, and what answers it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from PIL import Image


@dataclass(frozen=True)
class Request:
    image: Image.Image  # RGB, already at the size that the model should see
    text: str
    system: str = ""
    text_first: bool = False  # the text goes before the image
    max_tokens: int = 128


class Backend(Protocol):
    def __call__(self, requests: Sequence[Request]) -> list[str]:
        """The model's greedy answers, in order. Raises ModelError."""

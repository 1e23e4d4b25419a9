"""Everything about a screenshot that does not depend on the instruction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from winclick.elements import Role
from winclick.geometry import Floats
from winclick.grounding.embedded.detector import Detector
from winclick.grounding.embedded.encoder import WIDTH, Encoder
from winclick.grounding.embedded.glyphs import GlyphModel
from winclick.grounding.embedded.linking import Control, drop_duplicates, link
from winclick.grounding.embedded.reader import Reader
from winclick.grounding.embedded.runtime import Network, read_model
from winclick.grounding.embedded.words import WordIndex
from winclick.images import Pixels

_CAPTION_TOKENS = 16  # the start of a long line says enough about its subject; its words are still all matched


@dataclass
class Screen:
    """Arrays have a row per control, of zeros where it has no text or no glyph."""

    size_wh: tuple[int, int]
    controls: list[Control]
    text_vectors: Floats
    glyph_vectors: Floats
    glyph_names: list[str]
    glyph_sureness: Floats

    @cached_property
    def labels(self) -> np.ndarray:
        """The index of each control's label, or -1."""
        index = {control: i for i, control in enumerate(self.controls)}
        return np.array([index.get(c.label, -1) if c.label else -1 for c in self.controls], np.int64)

    @cached_property
    def groups(self) -> np.ndarray:
        """A label and what it names share a number: they are one answer, not rivals."""
        return np.where(self.labels >= 0, self.labels, np.arange(len(self.controls)))

    @cached_property
    def roles(self) -> Floats:
        """One-hot."""
        roles = list(Role)
        return np.take(np.eye(len(roles), dtype=np.float32), [roles.index(c.role) for c in self.controls], axis=0)

    @cached_property
    def line_height(self) -> float:
        return float(np.median([c.line_height for c in self.controls if c.lines] or [12]))

    @cached_property
    def text_words(self) -> WordIndex:
        return WordIndex([control.text for control in self.controls])

    @cached_property
    def name_words(self) -> WordIndex:
        return WordIndex(self.glyph_names)

    def wording(self, index: int) -> list[str]:
        """The words of a control's label, then its own."""
        label = self.labels[index]
        return (self.text_words.words[label] if label >= 0 else []) + self.text_words.words[index]


class ScreenParser:
    def __init__(self, weights: Path) -> None:
        self._detector = Detector(weights / "detector.onnx")
        self._reader = Reader(weights / "reader.onnx")
        self._glyphs = GlyphModel(weights)
        self._encoder = Encoder()
        self._adapter = Network(read_model(weights / "adapter.onnx"))

    def __call__(self, pixels: Pixels) -> Screen:
        found = drop_duplicates(self._detector(pixels))
        readings = iter(self._reader(pixels, [d.box for d in found if d.role is Role.TEXT]))
        controls = link(found, [next(readings) if d.role is Role.TEXT else "" for d in found])
        text_vectors, glyph_vectors = np.zeros((2, len(controls), WIDTH), np.float32)
        written = [i for i, c in enumerate(controls) if c.text]
        text_vectors[written] = self.embed([controls[i].text for i in written], _CAPTION_TOKENS)[1]
        # A letter or two may be an icon, such as the B of "bold".
        drawn = {i: c.glyph or c.lines[0] for i, c in enumerate(controls) if c.glyph or 0 < len(c.text) < 3}
        vectors = glyph_vectors[list(drawn)] = self._glyphs(pixels, list(drawn.values()))
        names, sureness = [""] * len(controls), np.zeros(len(controls), np.float32)
        for i, name, sure in zip(drawn, *self._glyphs.name(vectors), strict=True):
            names[i], sureness[i] = name, sure
        return Screen((pixels.shape[1], pixels.shape[0]), controls, text_vectors, glyph_vectors, names, sureness)

    def embed(self, texts: Sequence[str], most_tokens: int = 64) -> tuple[Floats, Floats]:
        """MiniLM's vectors, and the same bent into the glyph model's space."""
        plain = self._encoder(texts, most_tokens)
        return plain, self._adapter(plain)[0] if texts else plain

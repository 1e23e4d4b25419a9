"""The embedded engine, with a language model for the instructions that it is unsure of."""

from collections.abc import Sequence
from dataclasses import replace

from winclick.elements import Element, Match
from winclick.errors import BadAnswer, Refusal
from winclick.grounding.base import Grounder
from winclick.grounding.embedded.grounder import EmbeddedGrounder
from winclick.images import ImageSource, load_image


class FallbackGrounder:
    def __init__(self, embedded: EmbeddedGrounder, fallback: Grounder) -> None:
        self._embedded, self._fallback = embedded, fallback

    def locate(self, image: ImageSource, instruction: str) -> Match:
        pixels = load_image(image)
        try:
            return self._embedded.locate(pixels, instruction)
        except Refusal as refusal:
            try:
                # With no candidates the screen is empty, and nothing could confirm an answer.
                answers = self._fallback.candidates(pixels, instruction) if refusal.candidates else []
            except BadAnswer as error:
                raise refusal from error
            for answer in answers:
                if answer.confidence > 0 and (match := self._embedded.confirm(pixels, instruction, answer.point)):
                    return replace(match, engine=answer.engine)
            raise

    def candidates(self, image: ImageSource, instruction: str) -> list[Match]:
        pixels = load_image(image)
        matches = self._embedded.candidates(pixels, instruction)
        try:
            best = self.locate(pixels, instruction)
        except Refusal:
            return matches
        return [best, *(match for match in matches if match.box != best.box)]

    def describe(self, image: ImageSource, point: Sequence[float]) -> str:
        return self._embedded.describe(image, point)

    def parse(self, image: ImageSource) -> list[Element]:
        return self._embedded.parse(image)

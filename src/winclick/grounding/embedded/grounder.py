"""The embedded engine behind the Grounder interface."""

import threading
from collections import OrderedDict
from pathlib import Path

import numpy as np
import xxhash

from winclick.elements import Element, Match
from winclick.errors import Ambiguous, NotFound
from winclick.grounding.base import clean_instruction, point_on
from winclick.grounding.embedded.descriptions import describe_control
from winclick.grounding.embedded.evidence import Query
from winclick.grounding.embedded.files import WEIGHTS
from winclick.grounding.embedded.ranker import Ranker, Verdict
from winclick.grounding.embedded.screen import Screen, ScreenParser
from winclick.images import ImageSource, Pixels, load_image

_SCREENS_KEPT = 8
_NEAREST = 5  # candidates in an error
_REACH = 0.6  # how far outside a control's box a point may be, in the box's shorter sides: boxes hug the ink


class EmbeddedGrounder:
    def __init__(self, weights: Path = WEIGHTS) -> None:
        self._parser = ScreenParser(weights)
        self._ranker = Ranker(weights / "ranker.onnx")
        self._screens: OrderedDict[tuple[tuple[int, ...], bytes], Screen] = OrderedDict()
        self._lock = threading.Lock()

    def locate(self, image: ImageSource, instruction: str) -> Match:
        matches, verdict = self._rank(image, instruction)
        if verdict is Verdict.FOUND:
            return matches[0]
        raise (Ambiguous if verdict is Verdict.AMBIGUOUS else NotFound)(instruction, matches[:_NEAREST])

    def candidates(self, image: ImageSource, instruction: str) -> list[Match]:
        return self._rank(image, instruction)[0]

    def describe(self, image: ImageSource, point: tuple[float, float]) -> str:
        pixels = load_image(image)
        at, screen = point_on(pixels, point), self._screen(pixels)
        boxes = [control.box for control in screen.controls]
        order = sorted(range(len(boxes)), key=lambda i: (boxes[i].distance(at), boxes[i].area))[:_NEAREST]
        for i in order:
            if boxes[i].distance(at) <= max(8, min(_REACH * min(boxes[i].width, boxes[i].height), 16)):
                return describe_control(screen, i)
        raise NotFound(f"anything at ({at.x}, {at.y})", [_match(screen, i, 0) for i in order])

    def parse(self, image: ImageSource) -> list[Element]:
        screen = self._screen(load_image(image))
        return [Element(c.box, c.role, c.text, describe_control(screen, i)) for i, c in enumerate(screen.controls)]

    def _rank(self, image: ImageSource, instruction: str) -> tuple[list[Match], Verdict]:
        instruction = clean_instruction(instruction)
        screen = self._screen(load_image(image))
        ranking = self._ranker(screen, Query.of(instruction, self._parser.embed))
        return [_match(screen, *pair) for pair in zip(ranking.order, ranking.confidences, strict=True)], ranking.verdict

    def _screen(self, pixels: Pixels) -> Screen:
        key = pixels.shape, xxhash.xxh3_128_digest(np.ascontiguousarray(pixels).data)
        with self._lock:
            screen = self._screens.pop(key, None) or self._parser(pixels)
            self._screens[key] = screen
            if len(self._screens) > _SCREENS_KEPT:
                self._screens.popitem(last=False)
        return screen


def _match(screen: Screen, index: int, confidence: float) -> Match:
    control = screen.controls[index]
    return Match(control.point, control.box, confidence, describe_control(screen, index))

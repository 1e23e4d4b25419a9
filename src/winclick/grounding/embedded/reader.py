"""Reads boxes: our small reader of Latin screen text tries each line, and hands those it doubts to PP-OCR."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from winclick.geometry import Box
from winclick.grounding.embedded import files
from winclick.grounding.embedded.batching import by_length
from winclick.grounding.embedded.runtime import Network, read_model
from winclick.images import Pixels

HEIGHT = 20
FOREIGN = "\ufffd"  # the small reader's answer for any character outside its alphabet
ALPHABET = ("", FOREIGN, *map(chr, range(32, 127)), *"ÀÁÄÇÉÈÑÓÖÜßàáâãäçèéêëíîïñóôõöùúûü€£°©®•·«»")
_SURE = 0.85
_SURE_OF_PROSE = 0.55  # in a long line some letter is nearly always in doubt, and matching forgives one
_PROSE = 20  # characters
_SURE_OF_DIGITS = 0.9  # no spelling can repair a wrong digit


class Reading(NamedTuple):
    text: str
    score: float  # of the least certain character


def cut_line(pixels: Pixels, box: Box, height: int, stretch: float = 1) -> Pixels:
    """The box with a margin, scaled to `height`."""
    crop = pixels[box.grown(1 + box.height // 5, 1 + box.height // 8).slices]
    width = min(max(round(crop.shape[1] * height / crop.shape[0] * stretch), 8), 128 * height)
    return np.asarray(
        cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA if len(crop) > height else cv2.INTER_LINEAR)
    )


def cut_ink(pixels: Pixels, box: Box, stretch: float = 1.1) -> Pixels:
    """(HEIGHT, width): the line as bright ink on black, whatever its colours."""
    grey = cv2.cvtColor(cut_line(pixels, box, HEIGHT, stretch), cv2.COLOR_RGB2GRAY)
    paper = np.sort(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))[grey.shape[1] + HEIGHT]
    ink = cv2.absdiff(grey, np.full_like(grey, paper))
    return np.asarray(cv2.convertScaleAbs(ink, alpha=255 / max(int(ink.max()), 16)))


def stack_lines(lines: Sequence[Pixels], width: int) -> Pixels:
    """Pads each line on the right with its own background."""
    batch = np.empty((len(lines), len(lines[0]), width, *lines[0].shape[2:]), np.uint8)
    for row, line in zip(batch, lines, strict=True):
        row[:, : line.shape[1]] = line
        row[:, line.shape[1] :] = np.sort(line[:, -1], axis=0)[len(line) // 2]
    return batch


def collapse(classes: Any, chances: Any, alphabet: Sequence[str]) -> Reading:
    """Greedy CTC decoding of one line. Class 0 is the blank."""
    starts = np.flatnonzero(np.diff(classes, prepend=-1))
    peaks, found = np.maximum.reduceat(chances, starts), classes[starts]
    # Doubt in the middle of a run is a character that may be missing, such as the second "l" of "ll".
    middles = chances[1:-1][(classes[1:-1] == classes[:-2]) & (classes[1:-1] == classes[2:])]
    return Reading("".join(alphabet[c] for c in found.tolist()).strip(), float(middles.min(initial=peaks.min())))


class LargeReader:
    """PP-OCR's recogniser: Latin, Chinese and Japanese."""

    def __init__(self) -> None:
        model = read_model(files.recogniser_file())
        from openvino import Model, opset13

        self._alphabet = ["", *model.get_rt_info(["framework", "character"]).astype(str).split("\n"), " "]
        # Choosing inside the graph saves copying out 18,000 probabilities per column.
        best = opset13.topk(model.get_results()[0].input_value(0), 1, 2, "max", "value")
        self._network = Network(Model(best.outputs(), model.get_parameters()))

    def __call__(self, pixels: Pixels, boxes: Sequence[Box]) -> list[Reading]:
        # Boxes are tighter than those that PP-OCR was trained on, so its letters are this much narrower.
        lines = [cut_line(pixels, box, 48, stretch=0.8) for box in boxes]
        readings = [Reading("", 0)] * len(lines)
        for batch, width in by_length([line.shape[1] for line in lines], budget=1024, step=32):
            bgr = stack_lines([lines[i] for i in batch], width)[..., ::-1]
            chances, classes = self._network(bgr.transpose(0, 3, 1, 2).astype(np.float32, order="C") / 127.5 - 1)
            for row, index in enumerate(batch):
                readings[index] = collapse(classes[row, :, 0], chances[row, :, 0], self._alphabet)
        return readings


class SmallReader:
    def __init__(self, path: Path) -> None:
        self._network = Network(read_model(path))

    def __call__(self, pixels: Pixels, boxes: Sequence[Box]) -> list[Reading]:
        lines = [cut_ink(pixels, box) for box in boxes]
        readings = [Reading("", 0)] * len(lines)
        for batch, width in by_length([line.shape[1] for line in lines], budget=2048, step=32):
            (chances,) = self._network(stack_lines([lines[i] for i in batch], width))
            for index, classes, best in zip(batch, chances.argmax(2), chances.max(2), strict=True):
                readings[index] = collapse(classes, best, ALPHABET)
        return readings


class Reader:
    def __init__(self, path: Path) -> None:
        self._small, self._large = SmallReader(path), LargeReader()

    def __call__(self, pixels: Pixels, boxes: Sequence[Box]) -> list[str]:
        readings = self._small(pixels, boxes)
        doubted = [i for i, reading in enumerate(readings) if not is_sure(reading)]
        for i, reading in zip(doubted, self._large(pixels, [boxes[i] for i in doubted]), strict=True):
            readings[i] = reading
        return [reading.text for reading in readings]


def is_sure(reading: Reading) -> bool:
    bar = _SURE_OF_PROSE if len(reading.text) > _PROSE else _SURE
    if any(map(str.isdigit, reading.text)):
        bar = _SURE_OF_DIGITS
    return bool(reading.text) and FOREIGN not in reading.text and reading.score >= bar

"""Turns stock OCR's loose lines into tight text runs, split where the ink shows a gap."""

import re

import cv2
import numpy as np

from winclick.elements import Role
from winclick.geometry import Box
from winclick.images import Pixels
from winclick.training.embedded.corpus import Word
from winclick.training.embedded.marks import Mark

# In heights of the line's ink. A gap between the two may be a wide space or a narrow margin.
_SURELY_A_SPACE = 0.72
_SURELY_A_MARGIN = 1.0


def text_marks(pixels: Pixels, lines: list[list[Word]]) -> list[Mark]:
    return [mark for words in lines for mark in _split_line(pixels, words)]


def _split_line(pixels: Pixels, words: list[Word]) -> list[Mark]:
    line = Box.around(word.box for word in words)
    unsure = [Mark(line, Role.TEXT, sure=False)]
    frame = line.grown(line.height // 2, 2).within(pixels.shape[1], pixels.shape[0])
    blobs = _blobs(pixels, frame) if line.area > 0 else []
    blobs = [b for b in blobs if line.x1 - 2 < b.center.x < line.x2 + 2]
    if not blobs:
        return unsure
    height = float(np.percentile([b.height for b in blobs], 90)) * 1.15
    runs, doubtful = [blobs[0]], set()
    for blob in blobs[1:]:
        gap = (blob.x1 - runs[-1].x2) / height
        if gap > _SURELY_A_MARGIN:
            runs.append(blob)
            continue
        runs[-1] = Box.around([runs[-1], blob])
        if gap > _SURELY_A_SPACE:
            doubtful.add(len(runs) - 1)
    marks, claimed = [], 0
    for index, run in enumerate(runs):
        inside = [w for w in words if run.x1 - 2 <= w.box.center.x < run.x2 + 2]
        claimed += len(inside)
        fills = run.height > 0.4 * line.height and run.height < 1.5 * height
        sure = index not in doubtful and fills and _reads_as_text(inside, run)
        marks.append(Mark(run, Role.TEXT, " ".join(w.text for w in inside), sure=sure))
    return marks if claimed == len(words) else unsure


def _blobs(pixels: Pixels, frame: Box) -> list[Box]:
    """Pieces of ink, left to right, without borders and other lines' letters, which touch the frame."""
    grey = cv2.cvtColor(pixels[frame.slices], cv2.COLOR_RGB2GRAY).astype(np.int16)
    contrast = np.abs(grey - np.median(grey))
    ink = (contrast > max(12.0, np.percentile(contrast, 99) * 0.28)).astype(np.uint8)
    stats = cv2.connectedComponentsWithStats(ink)[2][1:, :4].tolist()
    inner = [(x, y, w, h) for x, y, w, h in stats if x > 0 and y > 0 and x + w < frame.width and y + h < frame.height]
    return sorted(Box(frame.x1 + x, frame.y1 + y, frame.x1 + x + w, frame.y1 + y + h) for x, y, w, h in inner)


def _reads_as_text(words: list[Word], run: Box) -> bool:
    """OCR reads an icon beside a label as a stray letter, a symbol or a Chinese character."""
    if not words or min(w.score for w in words) < 0.9:
        return False
    slack = 0.9 * run.height
    aligned = abs(words[0].box.x1 - run.x1) < slack and abs(words[-1].box.x2 - run.x2) < slack
    ends = all(re.search(r"[A-Za-z0-9]{2}", w.text) for w in (words[0], words[-1]))
    return aligned and ends and words[0].text[0].isascii()

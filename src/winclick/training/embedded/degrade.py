"""Preparing pictures for training."""

import cv2
import numpy as np

from winclick.geometry import Box
from winclick.images import Pixels


def degrade(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Sometimes, what saving, resizing or a remote desktop does to a picture."""
    height, width = pixels.shape[:2]
    if rng.random() < 0.15:
        shrink = rng.uniform(0.65, 0.95)
        small = cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        pixels = np.asarray(cv2.resize(small, (width, height)))
    if rng.random() < 0.15:  # dimmed behind a dialog, or washed out
        gain = rng.uniform(0.5, 0.95)
        pixels = np.asarray(cv2.convertScaleAbs(pixels, alpha=gain, beta=rng.uniform(0, 255 * (1 - gain))))
    if rng.random() < 0.04:  # 16-bit colour
        pixels = pixels & np.uint8(0xF8)
    if rng.random() < 0.2:
        jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))])[1]
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return pixels


def cut_around(pixels: Pixels, box: Box, margin: int) -> tuple[Pixels, Box]:
    """A copy of the box with its surroundings, and where the box is in that copy."""
    around = box.grown(margin, margin).within(pixels.shape[1], pixels.shape[0])
    moved = Box(box.x1 - around.x1, box.y1 - around.y1, box.x2 - around.x1, box.y2 - around.y1)
    return pixels[around.slices].copy(), moved

"""Finds text runs, icons and widgets in one pass, at the screenshot's own resolution.

For each 4 x 4 pixel cell and each of three layers (text, icon, widget) the net says whether the cell lies in the core
of a box, and how far the box's four edges are. Each connected core is one box. Its left edge is read from its leftmost
cells, and so on, which is how a small net bounds a line of any length.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from winclick.elements import Role
from winclick.geometry import Box, Floats
from winclick.grounding.embedded.runtime import Network, read_model
from winclick.images import Pixels

STRIDE = 4
MULTIPLE = 32
WIDGETS = tuple(role for role in Role if role not in (Role.TEXT, Role.ICON))
# Output channels: a core logit per layer, four distances per layer in cells, "wraps", and a logit per widget role.
LAYERS = 3
EDGES = LAYERS
WRAPS = EDGES + 4 * LAYERS
ROLES = WRAPS + 1
CHANNELS = ROLES + len(WIDGETS)

_CORE = 0.35
_WIDGET = 0.55  # weaker widgets are mostly stretches of two parallel lines
_TILE = 1536
_MARGIN = 96


@dataclass(frozen=True)
class Detection:
    box: Box
    role: Role
    score: float
    wraps: bool = False  # this line of text goes on in the line below


def layer_of(role: Role) -> int:
    return {Role.TEXT: 0, Role.ICON: 1}.get(role, 2)


class Detector:
    def __init__(self, path: Path) -> None:
        self._network = Network(read_model(path))

    def __call__(self, pixels: Pixels) -> list[Detection]:
        return decode(self.maps(pixels), pixels.shape[1], pixels.shape[0])

    def maps(self, pixels: Pixels) -> Floats:
        """(CHANNELS, rows, columns). Large screens go through in overlapping tiles, which bounds memory."""
        height, width = pixels.shape[:2]
        padded = cv2.copyMakeBorder(pixels, 0, -height % MULTIPLE, 0, -width % MULTIPLE, cv2.BORDER_REPLICATE)
        maps = np.empty((CHANNELS, padded.shape[0] // STRIDE, padded.shape[1] // STRIDE), np.float32)
        for rows, rows_kept, rows_out in _spans(padded.shape[0]):
            for columns, columns_kept, columns_out in _spans(padded.shape[1]):
                (tile,) = self._network(padded[None, rows, columns])
                maps[:, rows_out, columns_out] = tile[0, :, rows_kept, columns_kept]
        return maps


def _spans(length: int) -> list[tuple[slice, slice, slice]]:
    """Per tile along one axis: its pixels, which of its cells to keep, and where those go."""
    count = -(-length // _TILE)
    cuts = [length // MULTIPLE * i // count * MULTIPLE for i in range(count + 1)]
    spans = []
    for start, stop in pairwise(cuts):
        first = max(start - _MARGIN, 0)
        kept = slice((start - first) // STRIDE, (stop - first) // STRIDE)
        spans.append((slice(first, stop + _MARGIN), kept, slice(start // STRIDE, stop // STRIDE)))
    return spans


def decode(maps: Floats, width: int, height: int) -> list[Detection]:
    found = []
    for layer in range(LAYERS):
        core = (maps[layer] > np.log(_CORE / (1 - _CORE))).astype(np.uint8)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(core, connectivity=4)
        rows, columns = np.nonzero(core)
        owner, cells, stats = labels[rows, columns] - 1, maps[:, rows, columns], stats[1:]
        chance = 1 / (1 + np.exp(-cells[layer]))

        def mean(values: Floats, weights: Floats, owner: np.ndarray = owner, count: int = count - 1) -> np.ndarray:
            return np.bincount(owner, values * weights, count) / np.bincount(owner, weights, count)

        edges = []
        for side in range(4):
            axis, sign = side % 2, 1 if side > 1 else -1
            at = rows if axis else columns
            end = stats[:, axis] + (stats[:, axis + 2] - 1) * (side > 1)
            nearness = chance**2 * np.exp(-np.minimum(np.abs(at - end[owner]), 60) * 0.7)
            edges.append(mean(at + 0.5 + sign * cells[EDGES + 4 * layer + side], nearness) * STRIDE)
        scores, wraps = mean(chance, chance**4), mean(cells[WRAPS], chance) > 0
        kinds = np.argmax([mean(logits, chance) for logits in cells[ROLES:]], axis=0)
        for xyxy, score, wrap, kind in zip(np.transpose(edges).tolist(), scores, wraps, kinds, strict=True):
            box = Box.rounded(*xyxy).within(width, height)
            if box.width > 0 and box.height > 0 and (layer < 2 or score > _WIDGET):
                role = (Role.TEXT, Role.ICON, WIDGETS[kind])[layer]
                found.append(Detection(box, role, float(score), bool(wrap) and layer == 0))
    return found

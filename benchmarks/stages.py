"""Measures the detector, the reader, the glyph model and the ranker on data that gave them no gradients.

python benchmarks/stages.py CORPUS SCREENSPOT.json
"""

import sys
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import winclick
from winclick.benchmark.screenspot import read_screenspot
from winclick.elements import Role
from winclick.geometry import Box
from winclick.grounding.embedded.detector import Detector
from winclick.grounding.embedded.files import WEIGHTS
from winclick.grounding.embedded.glyphs import GlyphModel
from winclick.grounding.embedded.reader import LargeReader, SmallReader, is_sure
from winclick.images import load_image
from winclick.training.embedded.annotations import NOT_AN_ICON, read_annotations
from winclick.training.embedded.corpus import read_corpus

Tally = dict[str, list[bool]]


def targets_found(dataset: Path, tally: Tally) -> None:
    for image, items in groupby(sorted(read_screenspot(dataset), key=lambda i: i.image), lambda i: i.image):
        elements = winclick.parse(image)
        for item in items:
            inside = [e for e in elements if item.is_hit(e.box.center)]
            tight = any(e.box.share_inside(Box.rounded(*item.xyxy)) > 0.5 for e in inside)
            tally[f"ScreenSpot {item.kind} targets with an element's centre in them"].append(bool(inside))
            tally[f"ScreenSpot {item.kind} targets that also hold most of that element"].append(tight)


def held_out(corpus: Path, tally: Tally) -> None:
    annotations, detector, glyphs = read_annotations(), Detector(WEIGHTS / "detector.onnx"), GlyphModel(WEIGHTS)
    small, large = SmallReader(WEIGHTS / "reader.onnx"), LargeReader()
    for shot in (shot for shot in read_corpus(corpus) if shot.held_out):
        pixels, annotation = load_image(shot.path), annotations[shot.key]
        lines = [d.box for d in detector(pixels) if d.role is Role.TEXT]
        for ours, theirs in zip(small(pixels, lines), large(pixels, lines), strict=True):
            tally["lines that the small reader keeps"].append(is_sure(ours))
            if is_sure(ours) and theirs.score > 0.9:
                tally["kept lines that agree with a confident PP-OCR"].append(ours.text == theirs.text)
        icons = [(box, name) for box, name in annotation.icons if name != NOT_AN_ICON]
        names, _ = glyphs.name(glyphs(pixels, [box for box, _ in icons]))
        tally["icons given their label's exact name"] += [a == b for a, (_, b) in zip(names, icons, strict=True)]
        elements = winclick.parse(pixels)
        captions = Counter(element.text.casefold() for element in elements)
        for element in (e for e in elements if 2 < len(e.text) < 30 and captions[e.text.casefold()] == 1):
            with suppress(winclick.Refusal):
                tally["unique captions found by their own text"].append(False)
                tally["unique captions found by their own text"][-1] = (
                    element.text in winclick.locate(pixels, element.text).description
                )
        for box, instruction in [*annotation.targets, *((None, text) for text in annotation.absent)]:
            try:
                matches, answered = [winclick.locate(pixels, instruction)], True
            except winclick.Refusal as refusal:
                matches, answered = refusal.candidates, False
            right = bool(box and matches and box.grown(3, 3).contains(matches[0].point))
            if box:
                tally["present targets hit, forced"].append(right)
                tally["present targets answered"].append(answered)
            else:
                tally["absent targets refused"].append(not answered)
            if answered:
                tally["answers that hit"].append(right)


def main(corpus: Path, dataset: Path) -> None:
    tally: Tally = defaultdict(list)
    targets_found(dataset, tally)
    held_out(corpus, tally)
    for name, flags in tally.items():
        print(f"{sum(flags) / len(flags):6.1%} of {len(flags):5}  {name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

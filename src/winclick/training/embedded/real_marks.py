"""Labels for real screenshots: the first detector's proposals, checked against OCR and model-written verdicts."""

from dataclasses import replace

from winclick.elements import Role
from winclick.geometry import Box
from winclick.grounding.embedded.detector import Detection, Detector
from winclick.grounding.embedded.linking import drop_duplicates
from winclick.grounding.embedded.reader import LargeReader
from winclick.images import Pixels
from winclick.training.embedded.annotations import NOT_AN_ICON, Annotation
from winclick.training.embedded.marks import Mark


def read_proposals(pixels: Pixels, detector: Detector, reader: LargeReader) -> list[Mark]:
    """Text proposals that PP-OCR reads with confidence are sure. Icon proposals are sure if their score is high."""
    found = drop_duplicates([d for d in detector(pixels) if d.role in (Role.TEXT, Role.ICON)])
    texts = [d for d in found if d.role is Role.TEXT]
    marks = [Mark(d.box, d.role, sure=d.score > 0.8) for d in found if d.role is Role.ICON]
    for detection, reading in zip(texts, reader(pixels, [d.box for d in texts]), strict=True):
        sure = reading.score > 0.75 and _is_plain_text(detection, reading.text)
        marks.append(Mark(detection.box, Role.TEXT, reading.text, sure=sure))
    return marks


def _is_plain_text(detection: Detection, text: str) -> bool:
    return text.isdigit() or (detection.score > 0.7 and sum(map(str.isalnum, text)) > 1)


def check_proposals(proposals: list[Mark], ocr: list[Mark], annotation: Annotation) -> list[Mark]:
    """Where sources disagree, the model-written verdict wins, then OCR, then the proposal."""
    marks = [Mark(box, Role.ICON) for box, name in annotation.icons if name != NOT_AN_ICON]
    marks += [Mark(box, role or Role.FIELD, sure=role is not None) for box, role in annotation.widgets]
    solid = [m.box for m in marks if m.sure and m.role in (Role.ICON, Role.CHECKBOX, Role.RADIO, Role.TOGGLE)]
    marks += [m if _clear_of(m, solid, 0.5) else replace(m, sure=False) for m in ocr if m.sure]
    solid += [m.box for m in marks if m.sure and m.role is Role.TEXT]
    rejected = [box for box, name in annotation.icons if name == NOT_AN_ICON]
    for mark in proposals + [m for m in ocr if not m.sure]:
        if _clear_of(mark, solid, 0.3) and (mark.role is Role.TEXT or _clear_of(mark, rejected, 0.5)):
            marks.append(mark)
        elif _clear_of(mark, solid + rejected, 0.8, mutual=False):
            marks.append(replace(mark, sure=False))
    return marks


def _clear_of(mark: Mark, boxes: list[Box], most: float, mutual: bool = True) -> bool:
    return all(max(mark.box.share_inside(b), b.share_inside(mark.box) * mutual) <= most for b in boxes)

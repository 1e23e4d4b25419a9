"""Data sets in ScreenSpot's format: a JSON list of questions, with boxes as left, top, width and height in pixels."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError, field_validator

from winclick.errors import InputError
from winclick.geometry import Point
from winclick.grounding.base import clean_instruction
from winclick.validation import first_fault

MAX_BYTES = 100 * 2**20


@dataclass(frozen=True)
class Item:
    image: Path
    instruction: str
    kind: str
    xyxy: tuple[float, float, float, float]

    def is_hit(self, point: Point) -> bool:
        """A point on the box's edge counts, as in ScreenSpot's own scoring."""
        x1, y1, x2, y2 = self.xyxy
        return x1 <= point.x <= x2 and y1 <= point.y <= y2


class _Row(BaseModel):
    img_filename: str = Field(min_length=1)
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    instruction: str
    data_type: str

    _instruction = field_validator("instruction")(clean_instruction)

    @field_validator("bbox")
    @classmethod
    def _in_pixels(cls, bbox: tuple[float, ...]) -> tuple[float, ...]:
        if min(bbox[2:]) <= 0 or max(bbox) <= 1:
            raise ValueError("expected left, top, width and height, in pixels")
        return bbox

    @field_validator("data_type")
    @classmethod
    def _a_kind(cls, kind: str) -> str:
        if kind.strip().lower() in ("", "all"):
            raise ValueError("expected a type such as text or icon")
        return kind.strip().lower()


def read_screenspot(path: Path, images: Path | None = None) -> list[Item]:
    """Images are looked for in `images`; by default in the folder "images" beside the file, or else beside it."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_BYTES >> 20} MB")
    try:
        rows = TypeAdapter(list[_Row]).validate_python(json.loads(path.read_bytes()))
    except ValidationError as error:
        raise InputError(f"{path}: {first_fault(error)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error})") from None
    if not rows:
        raise InputError(f"{path}: has no items")
    folder = images or (path.parent / "images" if (path.parent / "images").is_dir() else path.parent)
    items = []
    for row in rows:
        x, y, width, height = row.bbox
        image = folder / row.img_filename.replace("\\", "/")
        items.append(Item(image, row.instruction, row.data_type, (x, y, x + width, y + height)))
    if missing := sorted({item.image for item in items if not item.image.is_file()}):
        others = f" (and {len(missing) - 1} more)" if missing[1:] else ""
        raise InputError(f"{missing[0]}: no such image{others}; --images names the folder of images")
    return items

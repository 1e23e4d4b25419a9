"""Simple generated screens, on which a small model learns to point within minutes on a CPU."""

from pathlib import Path
from random import Random

from PIL import Image, ImageDraw, ImageFont

from winclick.data.samples import Sample
from winclick.errors import InputError
from winclick.geometry import Box
from winclick.storage import replacing

SIDE = 512
_CAPTIONS = """Save Open Print Cancel Help Search Delete Copy Paste Undo Redo Share Export Import Settings Next Back
Finish Apply Close Refresh Upload Download Rename Reply Send Edit View Insert Format Zoom Play Pause Stop Install
Browse Filter Sort Connect Retry""".split()  # noqa: SIM905
_ASKS = ("{}", "press {}", "use the {} button", "choose {}")


def draw_screen(rng: Random, buttons: int = 6) -> tuple[Image.Image, dict[str, Box]]:
    dark = rng.random() < 0.3
    paper, ink = (rng.randint(20, 50), 240) if dark else (rng.randint(225, 255), 10)
    image = Image.new("RGB", (SIDE, SIDE), (paper,) * 3)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(rng.randint(19, 25))
    placed: dict[str, Box] = {}
    for caption in rng.sample(_CAPTIONS, buttons):
        width, height = max(110, round(font.getlength(caption)) + 30), rng.randint(48, 64)
        for _ in range(100):
            x, y = rng.randint(4, SIDE - width - 4), rng.randint(4, SIDE - height - 4)
            box = Box(x, y, x + width, y + height)
            if not any(box.grown(8, 8).share_inside(other) for other in placed.values()):
                fill = tuple(rng.randint(50, 110) if dark else rng.randint(190, 250) for _ in "RGB")
                pen.rounded_rectangle(box, rng.choice([0, 6]), fill, (128,) * 3)
                pen.text(box.center, caption, (ink,) * 3, font, "mm")
                placed[caption] = box
                break
    return image, placed


def write_practice_set(folder: Path, screens: int) -> Path:
    """One screen in ten is for validation. Returns the path of samples.jsonl."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: the folder is not empty")
    (folder / "images").mkdir(parents=True)
    with replacing(folder / "samples.jsonl") as path, path.open("w", encoding="utf-8") as rows:
        for seed in range(screens):
            image, boxes = draw_screen(Random(seed))
            image.save(folder / (name := f"images/{seed}.png"))
            for caption, box in boxes.items():
                sample = Sample(
                    image=name,
                    box=box,
                    instructions=[ask.format(caption) for ask in _ASKS],
                    description=f"{caption} button",
                    split="validation" if seed % 10 == 9 else "train",
                )
                print(sample.model_dump_json(), file=rows)
    return folder / "samples.jsonl"

"""How each family of models is asked for a point, and how its answer becomes a pixel."""

import json
import math
import re
import reprlib
from dataclasses import dataclass
from string import Template

from PIL import Image

from winclick.errors import InputError, ModelError
from winclick.geometry import Point
from winclick.grounding.mllm import answers
from winclick.grounding.mllm.chat import Request
from winclick.grounding.mllm.frames import Canvas, Frame, Patches
from winclick.grounding.mllm.prompts import as_plain_text, forward_prompt

_SHORT = reprlib.Repr()
_SHORT.maxstring = 100


@dataclass(frozen=True)
class Dialect:
    name: str
    span: int | None  # the coordinate of the frame's far edges; None where coordinates are the frame's pixels
    frame: Frame
    parse: answers.Parser
    text: str | None = "$instruction"  # None for the paper's question
    system: str = ""  # may name the frame's $width and $height
    text_first: bool = False
    max_tokens: int = 128

    def fit(self, image: Image.Image) -> Image.Image:
        """The image at the size that the model was trained on."""
        return self.frame.fit(image)

    def ask(self, image: Image.Image, instruction: str) -> Request:
        fitted = self.fit(image)
        if self.text is None:
            text = forward_prompt(instruction)
        else:
            text = Template(self.text).substitute(instruction=as_plain_text(instruction))
        system = Template(self.system).substitute(width=fitted.width, height=fitted.height)
        return Request(fitted, text, system, self.text_first, self.max_tokens)

    def read(self, answer: str, size_wh: tuple[int, int]) -> Point | None:
        """The answer's pixel on the original image, which has this size, or None for "not there"."""
        try:
            place = answers.one_place(answer, self.parse)
            if place == answers.NOT_THERE:
                return None
            if self.span != 1 and max(place) <= 1 and not all(value.is_integer() for value in place):
                raise answers.Unreadable("is in shares of the image, which this dialect does not use")
            return Point(self._pixel(place, size_wh, axis=0), self._pixel(place, size_wh, axis=1))
        except answers.Unreadable as error:
            raise ModelError(f"the model's answer {error} (dialect {self.name}): {_SHORT.repr(answer)}") from None

    def _pixel(self, place: answers.Place, size_wh: tuple[int, int], axis: int) -> int:
        values, side = place[axis::2], size_wh[axis]
        scaled, whole = self.frame.scaled(size_wh)[axis], self.frame.whole(size_wh)[axis]
        edge = (self.span or whole) * scaled / whole  # where the screenshot ends, in the model's units
        if not all(0 <= value <= math.ceil(edge) for value in values):  # models write whole units
            raise answers.Unreadable("lies outside the image")
        return min(round(sum(values) / len(values) * side / edge), side - 1)


_QWEN2 = Patches(28, 3_136, 12_845_056)
_QWEN3 = Patches(32, 65_536, 16_777_216)

_COMPUTER_USE = {
    "name": "computer_use",
    "description": "Works the mouse on a screen whose resolution is ${width}x${height}. Aim at an element's middle.",
    "parameters": {
        "type": "object",
        "properties": {
            "action": {"type": "string", "enum": ["left_click", "terminate"]},
            "coordinate": {"type": "array", "description": "For left_click: (x, y) in pixels from the top left."},
            "status": {"type": "string", "enum": ["failure"], "description": "For terminate: no element fits."},
        },
        "required": ["action"],
    },
}
_TOOL_SYSTEM = f"""# Tools

Carry out the user's request with one call of this function:
<tools>
{json.dumps({"type": "function", "function": _COMPUTER_USE})}
</tools>

Write the call as JSON, in this form:
<tool_call>
{{"name": "computer_use", "arguments": {{"action": "left_click", "coordinate": [x, y]}}}}
</tool_call>"""

_UI_TARS_TEXT = """You operate a GUI. Look at the screenshot and give the one action that does the task.

## Output Format

Action: ...

## Action Space
click(point='<point>x1 y1</point>')

## User Instruction
$instruction"""

_THOUSANDTH = {"type": "integer", "minimum": 0, "maximum": 1000}
_CLICK_SCHEMA = {"type": "object", "properties": {"x": _THOUSANDTH, "y": _THOUSANDTH}, "required": ["x", "y"]}

DIALECTS: dict[str, Dialect] = {
    dialect.name: dialect
    for dialect in (
        Dialect("winclick", 1, Frame(), answers.in_brackets, text=None),
        Dialect(
            "generic",
            1,
            Frame(),
            answers.in_json_or_brackets,
            text="Find where to click in this screenshot for the instruction: $instruction\n"
            'Answer only with JSON of the form {"x": ..., "y": ...}, where x is a fraction of the width from the '
            "left and y a fraction of the height from the top, both between 0 and 1. If nothing fits, answer null.",
            max_tokens=256,
        ),
        Dialect(
            "showui",
            1,
            Patches(28, 200_704, 1_053_696),
            answers.in_brackets,
            # ShowUI has this text in the user's turn; as system text it still comes before the image.
            system="I describe an element of the screenshot. Answer with a clickable location [x, y] on it, "
            "in coordinates relative to the screenshot, from 0 to 1.",
        ),
        Dialect(
            "qwen2-vl",
            1000,
            _QWEN2,
            answers.as_corners,
            text='Give the position in this UI screenshot of the element for the command "$instruction" (with bbox).',
        ),
        Dialect("qwen2.5-vl", None, _QWEN2, answers.in_json, system=_TOOL_SYSTEM, max_tokens=256),
        Dialect(
            "qwen3-vl",
            1000,
            _QWEN3,
            answers.in_json,
            text="Point to the element of this screenshot to click for the instruction: $instruction\n"
            'Answer only with JSON of the form {"point_2d": [x, y]}, or with [] if there is no such element.',
            max_tokens=1024,  # room for the Thinking models' thoughts
        ),
        Dialect(
            "ui-tars-1.5",
            None,
            Patches(28, 78_400, 12_845_056),
            answers.in_brackets,
            text=_UI_TARS_TEXT,
            text_first=True,
            max_tokens=256,
        ),
        Dialect(
            "gta1",
            None,
            Patches(28, 3_136, 8_847_360),
            answers.in_brackets,
            system="You locate UI elements. The image has height $height and width $width. "
            "Answer with the center of the element that the user describes, as one point and nothing else:\n(x,y)",
        ),
        Dialect(
            "holo2",
            1000,
            _QWEN3,
            answers.in_json,
            text="Give the position to click in this GUI image for the target below, "
            f"as JSON that fits this schema: {json.dumps(_CLICK_SCHEMA)}\nTarget:\n$instruction",
            max_tokens=1024,  # it thinks first unless its chat template is told not to
        ),
        Dialect(
            "ui-venus",
            1000,
            _QWEN3,
            answers.in_brackets_or_minus_one,
            text="Find the center point of the element for this instruction:\n$instruction\n\n"
            "Answer only with [x,y], or with [-1,-1] if the task cannot be done in this image.",
        ),
        Dialect(
            "phi-ground",
            1000,
            Canvas(1008, 672),
            answers.in_brackets,
            text="Description of the element:\n$instruction\n\n"
            "Find this element in the image, and give its bounding box in relative coordinates times 1000.\n",
            text_first=True,
        ),
    )
}

# Searched in this order, fine-tunes before the models that they start from, in names whose punctuation has become "-".
# Versions are spelt out where other releases of a family use other coordinates.
_MODEL_NAMES = [
    ("winclick", r"winclick|seeclick"),
    ("showui", r"show-?ui"),
    ("ui-tars-1.5", r"ui-?tars-?v?1-?5"),
    ("gta1", r"\bgta-?1\b"),
    ("holo2", r"\bholo-?2\b"),
    ("ui-venus", r"ui-?venus-?v?1-?5"),
    ("phi-ground", r"\bphi-?ground"),
    ("qwen2-vl", r"os-?atlas|ui-?tars-?(1-0|(2|7|72)b)"),
    ("qwen2.5-vl", r"\bfara\b(?!-1-5)"),
    ("qwen3-vl", r"qwen-?3-?vl"),
    ("qwen2.5-vl", r"qwen-?2-?5-?vl"),
    ("qwen2-vl", r"qwen-?2-?vl"),
    ("generic", r"gpt-?[45]|claude|gemini|gemma-?3|llava|smolvlm|idefics|pixtral"),
    ("generic", r"\b(phi|llama)[-\db]*(vision|multimodal)"),
]


def choose_dialect(model: str, name: str | None = None) -> Dialect:
    """The dialect called `name`, or else the one that the model's hub name, folder or tag implies."""
    choices = f"choose one with --dialect: {', '.join(DIALECTS)}"
    if name is not None:
        if name.lower() not in DIALECTS:
            raise InputError(f"unknown dialect {name!r}; {choices}")
        return DIALECTS[name.lower()]
    # Only the model's own name counts, not a folder that it happens to lie in, nor a snapshot's or a checkpoint's.
    parts = [
        p for p in re.split(r"[/\\]", model.lower()) if not re.fullmatch(r"|snapshots|[0-9a-f]{7,40}|checkpoint-\d+", p)
    ]
    for part in parts[-1:]:
        words = re.sub(r"[^a-z0-9]+", "-", part)
        for dialect, pattern in _MODEL_NAMES:
            if re.search(pattern, words):
                return DIALECTS[dialect]
    raise InputError(f"cannot tell how the model {model!r} writes coordinates; {choices}")

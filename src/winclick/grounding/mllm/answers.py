"""Finds the place in a model's answer, in the model's own coordinates. Pure, and linear in the answer's length."""

import json
import re
from collections.abc import Callable, Iterator

Place = tuple[float, ...]  # (x, y), (x1, y1, x2, y2), or NOT_THERE
Parser = Callable[[str], list[Place]]
NOT_THERE: Place = ()

_NUMBER = r"-?(?:[0-9]++(?:\.[0-9]++)?+|\.[0-9]++)"
_NUMBERS = rf"\s*+{_NUMBER}(?:(?:\s*+,\s*+|\s++){_NUMBER})++\s*+"
_PLACE = (
    rf"\({_NUMBERS}\)|\[{_NUMBERS}\]|<(?:point|box|bbox)>{_NUMBERS}</"
    rf"|\bx\s*+[=:]\s*+{_NUMBER}\s*+,\s*+y\s*+[=:]\s*+{_NUMBER}\s*+\)"
)
_CORNERS = rf"\({_NUMBERS}\)\s*+,\s*+\({_NUMBERS}\)"
_LABEL = re.compile(
    r"<\|object_ref_start\|>.*?(?:<\|object_ref_end\|>|\Z)|<ref>.*?(?:</ref>|\Z)"
    r"""|(?P<argument>=(?:"[^"]*+"|'[^']*+'))|"[^"]*+"|(?<!\w)'[^']*+'""",
    re.DOTALL,
)
_PAIRS = [
    ("(", ")"),
    ("[", "]"),
    ("{", "}"),
    ("<", ">"),
    ("<point>", "</point>"),
    ("<box>", "</box>"),
    ("<bbox>", "</bbox>"),
    ("<|box_start|>", "<|box_end|>"),
]
_CALL = re.compile(r"\b([A-Za-z_]++)\((?:[a-z_]++=|\))|\bpyautogui\.(\w++)")
_CLICK = re.compile(r"(?:(?:left|right|middle|double|triple)_?)?click|left_double|right_single|mouse_move|moveto", re.I)
_JSON_START = re.compile(r"\{|\[\s*+[{\]]")
_WRAPPING = re.compile(r"```(?:json)?|</?(?:tool_call|answer)>|<\|\w++\|>")
_PLACE_KEYS = ("coordinate", "point_2d", "bbox_2d", "point", "bbox")


class Unreadable(ValueError):
    """The message completes the sentence "the answer ..."."""


def one_place(answer: str, parse: Parser) -> Place:
    """The only place that the answer names after any thinking. Saying it twice is fine."""
    text = answer.rpartition("</think>")[2].strip()
    if "<think>" in text:
        raise Unreadable("is cut off")
    if not text:
        raise Unreadable("is empty")
    places = set(parse(text))
    if len(places) != 1:
        raise Unreadable("names several places" if places else "names no point")
    return places.pop()


def in_brackets(text: str) -> list[Place]:
    """(x,y), [x,y], <point>x y</point> or click(x=…, y=…); four numbers make a box."""
    return _find(_PLACE, text)


def as_corners(text: str) -> list[Place]:
    """Like in_brackets, but (x1,y1),(x2,y2) is one box."""
    return _find(f"{_CORNERS}|{_PLACE}", text)


def in_brackets_or_minus_one(text: str) -> list[Place]:
    """Like in_brackets, but [-1,-1] says "not there"."""
    return [NOT_THERE if set(place) == {-1} else place for place in in_brackets(text)]


def in_json(text: str) -> list[Place]:
    """Places in JSON objects, which may follow prose. Null, [] and giving up the task say "not there".

    The JSON must end the answer: some chat templates open the thought themselves, so prose
    that trails off after an object may be a thought that was cut off.
    """
    text = _WRAPPING.sub("", text).strip()
    if text == "null":
        return [NOT_THERE]
    places: list[Place] = []
    decoder, end = json.JSONDecoder(parse_int=float), 0
    while start := _JSON_START.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except (json.JSONDecodeError, RecursionError):
            raise Unreadable("is cut off or is not JSON") from None
        if value == []:
            places.append(NOT_THERE)
        for item in value if isinstance(value, list) else [value]:
            places.extend(_in_object(item))
    if places and end < len(text):
        raise Unreadable("goes on after its JSON")
    return places


def in_json_or_brackets(text: str) -> list[Place]:
    """For chat models, which like to explain themselves and do not always keep to the format."""
    if _WRAPPING.sub("", text).strip().lower() in ("null", "none"):
        return [NOT_THERE]
    if "{" not in text:
        # "[0, 1]" in a sentence is a range, not a corner.
        return [place for place in in_brackets(text) if not set(place) <= {0, 1}]
    body, brace, rest = text.rpartition("}")
    if "{" in rest or body.count("[") > body.count("]"):
        return in_json(text)
    return in_json(body + brace)


def _find(pattern: str, text: str) -> list[Place]:
    text = _LABEL.sub(lambda match: match["argument"] or " ", _without_thought(text)).rstrip()
    if text.endswith(",") or any(text.count(opening) > text.count(closing) for opening, closing in _PAIRS):
        raise Unreadable("is cut off")
    for call in _CALL.finditer(text):
        _require_click(call[1] or call[2])
    return [_place([float(n) for n in re.findall(_NUMBER, found)]) for found in re.findall(pattern, text)]


def _without_thought(text: str) -> str:
    if not text.startswith(("Thought:", "Reflection:", "Action_Summary:")):
        return text
    _, found, action = text.partition("\nAction:") if "\nAction:" in text else text.rpartition("Action:")
    if not found:
        raise Unreadable("is cut off")
    return action


def _in_object(item: object) -> Iterator[Place]:
    fields = item.get("arguments", item) if isinstance(item, dict) else None
    if not isinstance(fields, dict):
        return
    if fields.get("action") == "terminate" and fields.get("status") == "failure":
        yield NOT_THERE
        return
    _require_click(str(fields.get("action", "click")))
    values = [fields[key] for key in _PLACE_KEYS if key in fields]
    if "x" in fields and "y" in fields:
        values.append([fields["x"], fields["y"]])
    for value in values:
        yield NOT_THERE if value in (None, [None, None]) else _place(value)


def _require_click(action: str) -> None:
    if not _CLICK.fullmatch(action):
        raise Unreadable("is an action other than a click")


def _place(numbers: object) -> Place:
    if not (isinstance(numbers, list) and len(numbers) in (2, 4) and all(isinstance(n, float) for n in numbers)):
        raise Unreadable("is neither a point nor a box")
    if numbers[0] > numbers[-2] or numbers[1] > numbers[-1]:
        raise Unreadable("is a box with its corners swapped")
    return tuple(numbers)

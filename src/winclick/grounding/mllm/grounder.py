"""A multimodal language model behind the Grounder interface."""

from collections.abc import Sequence
from functools import cached_property

from PIL import Image, ImageDraw

from winclick.elements import Element, Match
from winclick.errors import BadAnswer, ModelError, NotFound
from winclick.geometry import Box, Point
from winclick.grounding.base import clean_instruction, place_on
from winclick.grounding.embedded.detector import Detector
from winclick.grounding.embedded.files import WEIGHTS
from winclick.grounding.embedded.grounder import shared_grounder
from winclick.grounding.mllm.chat import Backend, Request
from winclick.grounding.mllm.dialects import Dialect
from winclick.grounding.mllm.prompts import reverse_prompt
from winclick.grounding.mllm.snapping import snap
from winclick.images import ImageSource, load_image

_MARKED = "Name the control inside the red outline, and say what kind of control it is, in a few words."


class MllmGrounder:
    def __init__(self, name: str, dialect: Dialect, backend: Backend, zoom: int = 0) -> None:
        self._name, self._dialect, self._backend, self._zoom = name, dialect, backend, zoom

    def locate(self, image: ImageSource, instruction: str) -> Match:
        (outcome,) = self.locate_many([(image, instruction)])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def locate_many(self, questions: Sequence[tuple[ImageSource, str]]) -> list[Match | NotFound | BadAnswer]:
        """Asks in batches, or in parallel. Each question gives a match, or the error that `locate` would raise."""
        instructions = [clean_instruction(instruction) for _, instruction in questions]
        screens = [load_image(image) for image, _ in questions]
        views = {i: Box(0, 0, *pixels.shape[1::-1]) for i, pixels in enumerate(screens)}
        points: dict[int, Point] = {}
        failures: dict[int, NotFound | BadAnswer] = {}
        for _ in range(1 + self._zoom):
            requests = [
                self._dialect.ask(Image.fromarray(screens[i][v.slices]), instructions[i]) for i, v in views.items()
            ]
            for (i, view), answer in zip(list(views.items()), self._backend(requests), strict=True):
                try:
                    points[i] = self._read(answer, view, instructions[i])
                    views[i] = zoom_in(view, points[i], *screens[i].shape[1::-1])
                except (NotFound, BadAnswer) as error:
                    failures[i] = error
                    del views[i]
        return [
            failures.get(i) or snap(points[i], self._detector(pixels), max(pixels.shape), self._name)
            for i, pixels in enumerate(screens)
        ]

    def candidates(self, image: ImageSource, instruction: str) -> list[Match]:
        try:
            return [self.locate(image, instruction)]
        except NotFound:
            return []

    def describe(self, image: ImageSource, point: Sequence[float]) -> str:
        pixels = load_image(image)
        place, picture = place_on(pixels, point), Image.fromarray(pixels)
        if self._dialect.name == "winclick":
            request = Request(picture, reverse_prompt(place, picture.size))
        else:  # other models were not taught the reverse task in our coordinates
            box = place if isinstance(place, Box) else Box(*place, *place).grown(20, 20)
            ImageDraw.Draw(picture).rectangle(box.grown(3, 3), outline="red", width=3)
            request = Request(self._dialect.fit(picture), _MARKED)
        (answer,) = self._backend([request])
        if description := "".join(filter(str.isprintable, " ".join(answer.split()))):
            return description
        raise BadAnswer(f"{self._name} gave an empty description")

    def parse(self, image: ImageSource) -> list[Element]:
        return shared_grounder().parse(image)

    @cached_property
    def _detector(self) -> Detector:
        return Detector(WEIGHTS / "detector.onnx")

    def _read(self, answer: str, view: Box, instruction: str) -> Point:
        try:
            point = self._dialect.read(answer, (view.width, view.height))
        except ModelError as error:
            raise BadAnswer(f"{self._name}: {error}") from None
        if point is None:
            raise NotFound(instruction, [])
        return Point(view.x1 + point.x, view.y1 + point.y)


def zoom_in(view: Box, point: Point, width: int, height: int) -> Box:
    """A view half as wide and high, as nearly centred on the point as the image allows."""
    w, h = -(-view.width // 2), -(-view.height // 2)
    x, y = min(max(point.x - w // 2, 0), width - w), min(max(point.y - h // 2, 0), height - h)
    return Box(x, y, x + w, y + h)

"""Click accuracy, with the best candidate forced and under default refusal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from winclick.benchmark.screenspot import Item
from winclick.elements import Match
from winclick.errors import BadAnswer, Refusal
from winclick.grounding.base import Grounder
from winclick.images import Pixels, load_image


@dataclass(frozen=True)
class Outcome:
    item: Item
    hit: bool  # by the best candidate
    answered: bool


def ask(grounder: Grounder, pixels: Pixels, instruction: str) -> tuple[Match | None, bool]:
    """The best candidate, and whether `locate` answers with it."""
    try:
        return grounder.locate(pixels, instruction), True
    except Refusal as refusal:
        return next(iter(refusal.candidates), None), False
    except BadAnswer:
        return None, False


def run(grounder: Grounder, items: Iterable[Item]) -> Iterator[Outcome]:
    for image, questions in groupby(sorted(items, key=lambda item: item.image), lambda item: item.image):
        pixels = load_image(image)
        for item in questions:
            best, answered = ask(grounder, pixels, item.instruction)
            yield Outcome(item, best is not None and item.is_hit(best.point), answered)


def summarise(outcomes: Sequence[Outcome]) -> dict[str, dict[str, float | None]]:
    """Each measure over all items and by kind. A share of nothing is None."""
    kinds = sorted({outcome.item.kind for outcome in outcomes}, reverse=True)
    slices = {"all": list(outcomes)} | {kind: [o for o in outcomes if o.item.kind == kind] for kind in kinds}
    measures: dict[str, Callable[[list[Outcome]], float | None]] = {
        "items": len,
        "accuracy": lambda part: _share([o.hit for o in part]),
        "default_accuracy": lambda part: _share([o.hit and o.answered for o in part]),
        "answered": lambda part: _share([o.answered for o in part]),
        "precision": lambda part: _share([o.hit for o in part if o.answered]),
    }
    return {name: {kind: measure(part) for kind, part in slices.items()} for name, measure in measures.items()}


def _share(flags: list[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None

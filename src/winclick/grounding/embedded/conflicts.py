"""Ways in which an instruction can contradict a control that it otherwise resembles.

Sentence embeddings put "import" next to "export", and "delete supplier" next to "Delete customer".
"""

from collections.abc import Sequence
from typing import NamedTuple

from winclick.grounding.embedded.words import senses

_FILLERS = {"the", "a", "an", "this", "that", "these", "my", "your", "all", "s", "current", "selected"}
_LINKS = {"in", "on", "out", "off", "up", "down", "to", "for", "of", "from", "with", "as", "at", "by", "and", "or"}
_KINDS = {"button", "icon", "menu", "tab", "link", "option", "item", "field", "box", "checkbox", "toggle", "dropdown"}
_NEGATIONS = {"not", "never", "without"}
_UNDOING = ("un", "dis", "de", "non")


class Conflicts(NamedTuple):
    number: bool = False  # "Invoice 12" and "Invoice 13"
    opposite: bool = False  # "import" and "Export"; "save" and "Don't save"
    alternative: bool = False  # "add customer" and "Delete customer"
    other_object: bool = False  # "delete widget" and "Delete gadget"
    other_modifier: bool = False  # "widget list" and "Gadget list", but also "open list" and "Gadget list"


def find_conflicts(asked: Sequence[str], shown: Sequence[str], partners: Sequence[int]) -> Conflicts:
    """`partners` has, for each shown word, the index of the asked word that it matches, or -1."""
    only_asked, only_shown = set(asked) - set(shown), set(shown) - set(asked)
    if (not only_shown and not only_asked & _NEGATIONS) or "".join(asked) == "".join(shown):
        return Conflicts()
    shared = [(i, j) for j, i in enumerate(partners) if i >= 0 and shown[j] not in _FILLERS | _LINKS]
    # A small word such as "in" or "on" carries meaning at the end, or after a shared word; otherwise it just links.
    after_shared = {i + 1 for i, _ in shared}
    telling = [w for i, w in enumerate(asked) if w not in _LINKS or i in after_shared or i == len(asked) - 1]
    wanted = {sense for word in telling for sense in senses(word)}
    common = wanted & {sense for word in shown for sense in senses(word)}
    wanted -= common
    clashes = [
        sense
        for word in only_shown
        if not common.intersection(senses(word))
        for sense in senses(word)
        if any(other.line == sense.line for other in wanted)
    ]
    negated = (
        bool(shared)
        and _NEGATIONS.isdisjoint(asked) != _NEGATIONS.isdisjoint(shown)
        and min(len(asked), len(shown)) < 5
    )
    undone = any(
        a == p + b or b == p + a for a in only_asked for b in only_shown for p in _UNDOING if min(len(a), len(b)) > 2
    )
    return Conflicts(
        number=all(any(word[0].isdigit() for word in words) for words in (only_asked, only_shown)),
        opposite=negated or undone or any(sense.is_pair for sense in clashes),
        alternative=bool(shared) and any(not sense.is_pair for sense in clashes),
        other_object=any(_differ_beside(asked, shown, partners, i, j, 1) for i, j in shared),
        other_modifier=any(_differ_beside(asked, shown, partners, i, j, -1) for i, j in shared),
    )


def _differ_beside(
    asked: Sequence[str], shown: Sequence[str], partners: Sequence[int], i: int, j: int, step: int
) -> bool:
    """Whether the words next to a shared one are both the other side's strangers."""

    def neighbour(words: Sequence[str], at: int) -> int | None:
        at += step
        while 0 <= at < len(words) - 1 and words[at] in _FILLERS:
            at += step
        return at if 0 <= at < len(words) and words[at] not in _LINKS and words[at] not in _KINDS else None

    a, b = neighbour(asked, i), neighbour(shown, j)
    return a is not None and b is not None and a not in partners and partners[b] < 0

"""Questions for the ranker, about real screens as the trained models see them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from winclick.elements import Role
from winclick.geometry import Box, Floats
from winclick.grounding.embedded.evidence import Query, gather
from winclick.grounding.embedded.linking import INPUTS
from winclick.grounding.embedded.screen import Screen, ScreenParser
from winclick.grounding.embedded.words import contrasts, senses
from winclick.training.embedded.annotations import Annotation
from winclick.training.embedded.phrasing import ask_by_name, misspell

_KINDS = {Role.TEXT: ("option", "menu", "tab", "link", "button", "item"), Role.COMBO: ("dropdown", "list", "box")}
_EDITS = ("{}", "the {} {kind}", "{} {kind}", "change {}", "set the {}", "enter the {}", "type in {}", "edit {}")


@dataclass(frozen=True)
class Question:
    screen: Screen
    instruction: str
    target: int | None


@dataclass(frozen=True)
class Example:
    controls: Floats
    pairs: Floats
    plain: Floats
    right: np.ndarray  # (shortlist + 1,): 2 for the target, 1 for its label or what it labels; last is "not here"


def find_control(screen: Screen, box: Box) -> int | None:
    """The control that a labelled box means, though the detector may since have drawn it otherwise."""
    fits = [
        (max(c.box.overlap(box), *(part.overlap(box) for part in [*c.lines, c.glyph or c.box])), i)
        for i, c in enumerate(screen.controls)
        if c.box.share_inside(box) > 0
    ]
    fit, index = max(fits, default=(0, 0))
    return index if fit > 0.3 else None


def ask(screen: Screen, annotation: Annotation, spare_words: list[str], rng: Random, rich: bool) -> list[Question]:
    """The model-written questions and some literal ones. `rich` adds variations, for training."""
    if not screen.controls:
        return []
    written = written_questions(screen, annotation)
    questions = written + list(literal_questions(screen, spare_words, rng, count=36 if rich else 8))
    if rich:
        questions += [cropped(question, rng) for question in written * 2]
        questions += [thinned(question, rng) for question in questions if rng.random() < 0.25]
        questions += [without_target(q) for q in questions if q.target is not None and rng.random() < 0.1]
    return questions


def written_questions(screen: Screen, annotation: Annotation) -> list[Question]:
    present = [(find_control(screen, box), instruction) for box, instruction in annotation.targets]
    questions = [Question(screen, instruction, target) for target, instruction in present if target is not None]
    return questions + [Question(screen, instruction, None) for instruction in annotation.absent]


def literal_questions(screen: Screen, spare_words: list[str], rng: Random, count: int) -> Iterator[Question]:
    """Controls asked for by their own wording, and near misses that differ from it in one word or digit."""
    seen = Counter(screen.text_words.joined)
    on_screen = {word for words in screen.text_words.words for word in words}
    for index in rng.sample(range(len(screen.controls)), min(count, len(screen.controls))):
        control = screen.controls[index]
        source = screen.labels[index] if control.label else index
        name = screen.controls[source].text.strip(".: ")
        names_input = any(screen.controls[i].role in INPUTS for i in np.flatnonzero(screen.labels == index))
        if not 0 < len(name) < 45 or seen[screen.text_words.joined[source]] > 1 or names_input:
            continue
        target: int | None = index
        if rng.random() < 0.33 and control.role not in (Role.CHECKBOX, Role.TOGGLE):
            name, target = _near_miss(name, spare_words, on_screen, rng), None
        elif rng.random() < 0.2:
            name = misspell(name, rng)
        if name:
            kind = rng.choice(_KINDS.get(control.role, (control.role.value,)))
            edit = control.role in INPUTS and rng.random() < 0.7
            asked = rng.choice(_EDITS).format(name, kind=kind) if edit else ask_by_name(name, kind, rng)
            yield Question(screen, asked, target)


def _near_miss(name: str, spare_words: list[str], on_screen: set[str], rng: Random) -> str:
    words = name.split()
    at, other = rng.randrange(len(words)), rng.choice(spare_words)
    known = [(i, sense) for i, word in enumerate(words) for sense in senses(word.lower())]
    if known and rng.random() < 0.7:
        at, sense = rng.choice(known)
        other = rng.choice(rng.choice([rival for rival in contrasts()[sense.line] if rival != sense]).words)
    elif re.search(r"\d", words[at]):
        other = re.sub(r"\d(?=\D*$)", lambda digit: str((int(digit[0]) + rng.randint(1, 9)) % 10), words[at])
    elif len(words[at]) < 3 or len(words) > 3:
        return ""
    return "" if other.lower() in on_screen else " ".join([*words[:at], other, *words[at + 1 :]])


def without_target(question: Question) -> Question:
    """The same question once the target, and whatever has its wording or its icon, is gone."""
    screen, target = question.screen, question.target
    assert target is not None
    gone = screen.groups == screen.groups[target]
    wording = {screen.text_words.joined[i] for i in np.flatnonzero(gone)} - {""}
    gone |= [text in wording for text in screen.text_words.joined]
    gone |= screen.glyph_vectors @ screen.glyph_vectors[target] > 0.8
    gone = np.isin(screen.groups, screen.groups[gone])
    return Question(_subset(screen, np.flatnonzero(~gone), Box(0, 0, *screen.size_wh)), question.instruction, None)


def cropped(question: Question, rng: Random) -> Question:
    """The same question about a part of the screen."""
    screen, (width, height) = question.screen, question.screen.size_wh
    core = screen.controls[rng.randrange(len(screen.controls)) if question.target is None else question.target].box
    reach = [rng.randint(0, side) for side in (width, height, width, height)]
    window = Box(core.x1 - reach[0], core.y1 - reach[1], core.x2 + reach[2], core.y2 + reach[3]).within(width, height)
    kept = np.flatnonzero([control.box.share_inside(window) == 1 for control in screen.controls])
    target = None if question.target is None else kept.tolist().index(question.target)
    return Question(_subset(screen, kept, window), question.instruction, target)


def thinned(question: Question, rng: Random) -> Question:
    """The same question on a sparse screen, where the only likely control is not thereby the right one."""
    screen = question.screen
    likeness = screen.text_words.match(Query.texts(question.instruction)[1:]).found.sum(1)
    core = int(likeness.argmax()) if question.target is None else question.target
    chosen = [core, *rng.choices(range(len(screen.controls)), k=rng.randint(0, 8))]
    kept = np.flatnonzero(np.isin(screen.groups, screen.groups[chosen]))
    target = None if question.target is None else kept.tolist().index(question.target)
    return Question(_subset(screen, kept, Box(0, 0, *screen.size_wh)), question.instruction, target)


def _subset(screen: Screen, kept: np.ndarray, window: Box) -> Screen:
    shift = np.array([window.x1, window.y1] * 2)
    moved = {c: replace(c, box=Box(*(c.box - shift).tolist())) for c in (screen.controls[i] for i in kept)}
    for control in moved.values():
        control.label = moved.get(control.label) if control.label else None
    return Screen(
        (window.width, window.height),
        list(moved.values()),
        screen.text_vectors[kept],
        screen.glyph_vectors[kept],
        [screen.glyph_names[i] for i in kept],
        screen.glyph_sureness[kept],
    )


def to_examples(questions: list[Question], parser: ScreenParser) -> list[Example]:
    """Leaves out a question whose target does not reach the shortlist."""
    texts = list({text: None for question in questions for text in Query.texts(question.instruction)})
    row, (plain, bent) = {text: i for i, text in enumerate(texts)}, parser.embed(texts)
    examples = []
    for question in (q for q in questions if q.screen.controls):
        asked, groups = Query.texts(question.instruction), question.screen.groups
        rows = [row[text] for text in asked]
        shortlist, controls, pairs, *_ = gather(question.screen, Query(asked[0], asked[1:], plain[rows], bent[rows]))
        if question.target is None:
            right = np.append(np.zeros(len(shortlist), int), 2)
        else:
            right = np.append((groups[shortlist] == groups[question.target]) * 1 + (shortlist == question.target), 0)
        if right.any():
            examples.append(Example(controls, pairs, plain[rows], right))
    return examples

"""What the ranker is told about an instruction and each control."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from winclick.elements import Role
from winclick.geometry import Floats, as_xyxy
from winclick.grounding.embedded.conflicts import Conflicts, find_conflicts
from winclick.grounding.embedded.linking import INPUTS, touching
from winclick.grounding.embedded.screen import Screen
from winclick.grounding.embedded.words import MATCHES, WordMatch, is_number, split_words

SHORTLIST = 48
_INPUTS = [role in INPUTS for role in Role]


@dataclass(frozen=True)
class Query:
    text: str
    words: list[str]
    plain: Floats  # (1 + words, WIDTH): MiniLM's vector of the whole instruction, then of each word
    bent: Floats  # the same in the glyph model's space

    @staticmethod
    def texts(instruction: str) -> list[str]:
        return [instruction, *(split_words(instruction) or [instruction])]

    @classmethod
    def of(cls, instruction: str, embed: Callable[[Sequence[str]], tuple[Floats, Floats]]) -> "Query":
        texts = cls.texts(instruction)
        return cls(instruction, texts[1:], *embed(texts))


class Evidence(NamedTuple):
    shortlist: np.ndarray  # indices of the controls that the rest is about
    controls: Floats  # (shortlist, features)
    pairs: Floats  # (shortlist, words, features)
    own: Floats  # (shortlist, words): how well the control or its label has each word
    around: Floats  # the same for its neighbours
    conflicts: list[Conflicts]


def gather(screen: Screen, query: Query, keep: np.ndarray | None = None) -> Evidence:
    """About the controls in `keep`; by default the most promising ones. The screen must have a control."""
    text = np.einsum("cw,qw->cq", screen.text_vectors, query.bent)  # (controls, 1 + words)
    glyph = np.einsum("cw,qw->cq", screen.glyph_vectors, query.bent)
    in_text, in_name = screen.text_words.match(query.words), screen.name_words.match(query.words)
    found, letters = in_text.found, np.array([len(word) for word in query.words], np.float32)
    covered = (found * letters).sum(1) / letters.sum()

    by_text = text[:, 0] + 0.6 * covered + 0.3 * in_text.explained
    promise = np.maximum.reduce([by_text, _of_label(screen, by_text), 1.4 * glyph[:, 0] + 0.15 * in_name.explained])
    promise += 0.15 * screen.roles[:, _INPUTS].sum(1)
    keep = np.argsort(-promise, kind="stable")[:SHORTLIST] if keep is None else keep

    boxes, unit = [c.box for c in screen.controls], screen.line_height
    near = touching((boxes[i].grown(round(8 * unit), round(2.5 * unit)) for i in keep), boxes)
    around = np.stack([found[[j for j in js if j != i]].max(0, initial=0) for i, js in zip(keep, near, strict=True)])
    per_control = [found, _of_label(screen, found), _of_named(screen, found), in_name.found]
    per_control += [text[:, 1:], _of_label(screen, text[:, 1:]), glyph[:, 1:]]
    place = np.arange(len(letters))
    per_word = [found.max(0), 1 / (1 + (found > MATCHES).sum(0)), np.log1p(letters) / 2, place == 0, place[::-1] == 0]
    per_word.append(np.array([is_number(word) for word in query.words]))
    pairs = np.stack(np.broadcast_arrays(around, *(v[keep] for v in per_control), *per_word), 2, dtype=np.float32)

    reading = np.column_stack([text[:, 0], in_text.explained, covered, _spelling(screen, query)])
    looking = np.column_stack([glyph[:, 0], in_name.explained, screen.glyph_sureness])
    scores = np.column_stack([text[:, 0], glyph[:, 0], covered])
    facts = [reading, _of_label(screen, reading), looking, _of_named(screen, looking), scores - scores.max(0)]
    facts += [screen.roles, _of_named(screen, screen.roles)]
    conflicts = [_conflicts(screen, query, in_text, in_name, i) for i in keep]
    crowding = [(np.log1p(len(js)) / 3, np.log(max(len(boxes), 12)) / 5) for js in near]
    controls = np.hstack([*(f[keep] for f in facts), conflicts, crowding, _appearance(screen, keep)], dtype=np.float32)
    return Evidence(keep, controls, pairs, np.maximum(found, _of_label(screen, found))[keep], around, conflicts)


def _of_label(screen: Screen, values: Floats) -> Floats:
    """Each control's label's values, or zeros."""
    return np.take(np.concatenate([values, np.zeros_like(values[:1])]), screen.labels, axis=0)


def _of_named(screen: Screen, values: Floats) -> Floats:
    """For each label, the values of what it names, or zeros."""
    best, labelled = np.zeros_like(values), screen.labels >= 0
    np.maximum.at(best, screen.labels[labelled], values[labelled])
    return best


def _spelling(screen: Screen, query: Query) -> Floats:
    """Likeness letter by letter, ignoring spaces, which the reader may have lost."""
    asked, shown = "".join(query.words), screen.text_words.joined
    whole, part = (process.cdist([asked], shown, scorer=f)[0] / 100 for f in (fuzz.ratio, fuzz.partial_ratio))
    lengths = np.array([len(text) for text in shown])
    part *= np.minimum(np.minimum(lengths, len(asked)) / 6, 1)
    return np.stack([whole, part, whole == 1, np.log1p(lengths) / 3], 1, dtype=np.float32)


def _conflicts(screen: Screen, query: Query, in_text: WordMatch, in_name: WordMatch, index: int) -> Conflicts:
    """With the words that name a control: its label, else its text, else the name of its icon."""
    source = screen.labels[index] if screen.labels[index] >= 0 else index
    if words := screen.text_words.words[source]:
        return find_conflicts(query.words, words, screen.text_words.partners(in_text, source))
    name = find_conflicts(query.words, screen.name_words.words[index], screen.name_words.partners(in_name, index))
    return Conflicts(opposite=name.opposite)


def _appearance(screen: Screen, keep: np.ndarray) -> Floats:
    """The detector's doubts, size in line heights, place on the screen, and nearness to each of its edges."""
    controls, unit = [screen.controls[i] for i in keep], screen.line_height
    scrap = [bool(c.glyph) and not screen.glyph_names[i] for i, c in zip(keep, controls, strict=True)]
    xyxy = as_xyxy(c.box for c in controls)
    centres, sizes = (xyxy[:, :2] + xyxy[:, 2:]) / 2, xyxy[:, 2:] - xyxy[:, :2]
    to_edges = np.hstack([centres, screen.size_wh - centres]) / unit
    layout = [np.log(sizes / unit) / 2, centres / screen.size_wh - 0.5, np.exp(-to_edges / 6)]
    return np.column_stack([[(c.score, len(c.lines) > 1) for c in controls], scrap, *layout])

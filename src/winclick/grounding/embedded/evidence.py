"""What the ranker is told about an instruction and each control."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from winclick.elements import Role
from winclick.geometry import Floats, as_xyxy
from winclick.grounding.embedded.linking import CHOICES, INPUTS, touching
from winclick.grounding.embedded.screen import Screen
from winclick.grounding.embedded.words import split_words

MOST_WORDS = 24
SHORTLIST = 48


@dataclass(frozen=True)
class Query:
    words: list[str]
    plain: Floats  # (1 + words, WIDTH): MiniLM's vector of the whole instruction, then of each word
    bent: Floats  # the same in the glyph model's space

    @staticmethod
    def texts(instruction: str) -> list[str]:
        return [instruction, *(split_words(instruction)[:MOST_WORDS] or [instruction])]

    @classmethod
    def of(cls, instruction: str, embed: Callable[[Sequence[str]], tuple[Floats, Floats]]) -> "Query":
        texts = cls.texts(instruction)
        return cls(texts[1:], *embed(texts))


class Evidence(NamedTuple):
    shortlist: np.ndarray  # indices of the controls that the arrays below are about
    controls: Floats  # (shortlist, features)
    pairs: Floats  # (shortlist, words, features)


def gather(screen: Screen, query: Query) -> Evidence:
    """The screen must have a control."""
    labels, count = screen.labels, len(screen.controls)
    labelled = np.flatnonzero(labels >= 0)

    def of_label(values: Floats) -> Floats:
        return np.take(np.concatenate([values, np.zeros_like(values[:1])]), labels, axis=0)

    def of_named(values: Floats) -> Floats:
        best = np.zeros_like(values)
        np.maximum.at(best, labels[labelled], values[labelled])
        return best

    text = np.einsum("cw,qw->cq", screen.text_vectors, query.bent)  # (controls, 1 + words)
    glyph = np.einsum("cw,qw->cq", screen.glyph_vectors, query.bent)
    found, explained = screen.text_words.match(query.words)
    in_name, name_explained = screen.name_words.match(query.words)
    joined = "".join(query.words)
    whole, part = (
        process.cdist([joined], screen.text_words.joined, scorer=f)[0] / 100 for f in (fuzz.ratio, fuzz.partial_ratio)
    )
    letters = np.array([len(word) for word in query.words], np.float32)
    covered = (found * letters).sum(1) / letters.sum()
    lengths = np.array([len(text) for text in screen.text_words.joined], np.float32)
    part *= np.minimum(np.minimum(lengths, len(joined)) / 6, 1)
    reading = np.stack(
        [text[:, 0], explained, covered, whole, part, whole == 1, np.log1p(lengths) / 3], 1, dtype=np.float32
    )
    looking = np.stack([glyph[:, 0], name_explained, screen.glyph_sureness], 1)

    by_text = np.maximum(text[:, 0] + 0.6 * covered + 0.3 * explained, -1)
    promise = np.maximum.reduce([by_text, of_label(by_text), 1.4 * glyph[:, 0] + 0.15 * name_explained])
    promise += 0.15 * np.array([c.role in INPUTS for c in screen.controls])
    keep = np.argsort(-promise, kind="stable")[:SHORTLIST]

    boxes = [c.box for c in screen.controls]
    unit = float(np.median([c.line_height for c in screen.controls if c.lines] or [12]))
    near = touching((boxes[i].grown(round(8 * unit), round(2.5 * unit)) for i in keep), boxes)
    around = np.stack([found[[j for j in js if j != i]].max(0, initial=0) for i, js in zip(keep, near, strict=True)])
    rarity = 1 / (1 + (found > 0.6).sum(0))
    per_control = [found, of_label(found), of_named(found), in_name, text[:, 1:], of_label(text[:, 1:]), glyph[:, 1:]]
    per_word = [found.max(0), rarity, np.log1p(letters) / 2, np.array([w[0].isdigit() for w in query.words])]
    per_word += [np.arange(len(letters)) == 0, np.arange(len(letters))[::-1] == 0]
    pairs = np.stack(
        np.broadcast_arrays(around, *(values[keep] for values in per_control), *per_word), 2, dtype=np.float32
    )

    roles = np.array([[c.role is role for role in Role] for c in screen.controls], np.float32)
    kinds = np.array([[c.role is Role.ICON, c.role in CHOICES, c.role in INPUTS] for c in screen.controls], np.float32)
    behind = np.stack([text[:, 0] - text[:, 0].max(), glyph[:, 0] - glyph[:, 0].max(), covered - covered.max()], 1)
    facts = [reading, of_label(reading), looking, of_named(looking), behind, roles, of_named(kinds)]
    numbers = {word for word in query.words if word[0].isdigit()}
    extras = [
        (
            screen.controls[i].score,
            len(screen.controls[i].lines) > 1,
            screen.controls[i].glyph is not None and not screen.glyph_names[i],
            bool(numbers) and any(w[0].isdigit() and w not in numbers for w in screen.text_words.words[i]),
            np.log1p(len(js)) / 3,
            np.log(count) / 5,
        )
        for i, js in zip(keep, near, strict=True)
    ]
    controls = np.hstack(
        [*(f[keep] for f in facts), extras, _layout(as_xyxy(boxes[i] for i in keep), screen.size_wh, unit)]
    )
    return Evidence(keep, controls.astype(np.float32), pairs)


def _layout(xyxy: Floats, size_wh: tuple[int, int], unit: float) -> Floats:
    """Size in line heights, place on the screen, and nearness to each of its edges."""
    centres, sizes = (xyxy[:, :2] + xyxy[:, 2:]) / 2, xyxy[:, 2:] - xyxy[:, :2]
    to_edges = np.hstack([centres, size_wh - centres]) / unit
    return np.hstack([np.log(sizes / unit) / 2, centres / size_wh - 0.5, np.exp(-to_edges / 6)])

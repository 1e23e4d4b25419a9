"""Reasons not to click a control, however much a net likes it."""

import re

import numpy as np

from winclick.elements import Role
from winclick.grounding.embedded.conflicts import FILLERS, KINDS, LINKS, POINTING
from winclick.grounding.embedded.evidence import SHORTLIST, Evidence, Query, gather
from winclick.grounding.embedded.linking import INPUTS
from winclick.grounding.embedded.screen import Screen
from winclick.grounding.embedded.words import MATCHES, is_number, senses, split_words

_LONG = 24  # words; a longer instruction tends to mention several controls
_SAME_GLYPH = 0.95
_LITERAL = re.compile(r'"[^"]+"|“[^“”]+”|(?<!\S)\S*[^\W_][_.@\\][^\W_]\S*')  # quotations, file names and addresses


def is_safe(screen: Screen, query: Query, index: int) -> bool:
    """Whether a control neither contradicts the instruction nor has a twin that fits it as well."""
    alike = [i for i in range(len(screen.controls)) if i != index and _look_alike(screen, index, i)]
    evidence = gather(screen, query, np.array([index, *alike[:SHORTLIST]]))
    twins = (are_twins(screen, evidence, 0, row) for row in range(1, len(evidence.shortlist)))
    return not is_forbidden(screen, query, evidence, 0) and not any(twins)


def are_twins(screen: Screen, evidence: Evidence, row: int, other_row: int) -> bool:
    """They look alike, and no word of the instruction stands near the first alone."""
    if not _look_alike(screen, *evidence.shortlist[[row, other_row]]):
        return False
    own, around, around_other = (values > MATCHES for values in (evidence.own[row], *evidence.around[[row, other_row]]))
    return not (~own & around & ~around_other).any()


def _look_alike(screen: Screen, i: int, j: int) -> bool:
    a, b = screen.controls[i], screen.controls[j]
    if a.role is not b.role or screen.wording(i) != screen.wording(j):
        return False
    same_size = abs(a.box.width - b.box.width) + abs(a.box.height - b.box.height) <= 2 + a.box.width // 8
    return bool(screen.wording(i)) or (same_size and screen.glyph_vectors[i] @ screen.glyph_vectors[j] > _SAME_GLYPH)


def is_forbidden(screen: Screen, query: Query, evidence: Evidence, row: int) -> bool:
    """Whether the control contradicts the instruction."""
    index, conflicts = evidence.shortlist[row], evidence.conflicts[row]
    roles = {screen.controls[i].role for i in np.flatnonzero(screen.groups == screen.groups[index])}
    rambles = len(query.words) > _LONG and (evidence.own[row] > MATCHES).mean() < 0.5
    if rambles or conflicts.number or conflicts.lookalike or conflicts.other_object:
        return True
    if roles.intersection(INPUTS) - {Role.TOGGLE}:  # any verb may want a field, and may name a value to put in it
        return conflicts.opposite
    if _names_something_else(screen, query, index, shares_a_word=bool((evidence.own[row] > MATCHES).any())):
        return True
    # One click on a checkbox or toggle serves both "enable" and "disable".
    return roles.isdisjoint({Role.CHECKBOX, Role.TOGGLE}) and (conflicts.opposite or conflicts.alternative)


def _names_something_else(screen: Screen, query: Query, index: int, shares_a_word: bool) -> bool:
    """As "delete Bob" and "delete invoice 12" do to the Delete button in the row of Alice, or of invoice 13."""
    box = screen.controls[index].box
    row = [i for i, c in enumerate(screen.controls) if c.text and abs(c.box.center.y - box.center.y) < box.height]
    in_row = {word for i in row for word in screen.text_words.words[i]} | set(screen.wording(index))
    asked = {word for word in query.words if is_number(word)}
    if asked - in_row - set(screen.name_words.words[index]) and any(map(is_number, in_row - asked)):
        return True
    if not (shares_a_word or (row and not screen.wording(index))):
        return False  # a paraphrase, or an icon on its own
    seen = np.maximum(
        screen.text_words.match(query.words).found.max(0), screen.name_words.match(query.words).found[index]
    )
    names = proper_words(query.text)
    return any(word in names and likeness <= MATCHES for word, likeness in zip(query.words, seen, strict=True))


def proper_words(instruction: str) -> set[str]:
    """Words that must be on the screen: names, by their capitals, and quotations, file names and addresses."""
    tokens = instruction.split()
    capitalised = [token[0].isupper() and not instruction.isupper() for token in tokens]
    capitalised[0] = all(capitalised[:2]) and len(tokens) > 1 and not senses(tokens[0].lower())
    named = [token for token, is_name in zip(tokens, capitalised, strict=True) if is_name]
    words = split_words(" ".join(named + _LITERAL.findall(instruction)))
    return set(words) - FILLERS - LINKS - KINDS - POINTING

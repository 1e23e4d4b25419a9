"""Ranks a screen's controls against an instruction, and decides whether the best one is safe to click."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np

from winclick.elements import Role
from winclick.grounding.embedded.evidence import SHORTLIST, Evidence, Query, gather
from winclick.grounding.embedded.linking import INPUTS
from winclick.grounding.embedded.runtime import Network, read_model
from winclick.grounding.embedded.screen import Screen
from winclick.grounding.embedded.words import MATCHES

SURE = 0.7  # the least confidence that `locate` answers with
_FORBIDDEN = 0.45  # the most confidence left to a control that contradicts the instruction
_RIVAL = 0.25  # a runner-up with this share of the best one's confidence makes a doubt an ambiguity


class Verdict(Enum):
    FOUND = auto()
    ABSENT = auto()
    AMBIGUOUS = auto()


@dataclass(frozen=True)
class Ranking:
    order: list[int]  # indices of controls, best first, one for each label and what it names
    confidences: list[float]
    verdict: Verdict


class Ranker:
    def __init__(self, path: Path) -> None:
        self._network = Network(read_model(path), exact=True)

    def __call__(self, screen: Screen, query: Query) -> Ranking:
        if not screen.controls:
            return Ranking([], [], Verdict.ABSENT)
        evidence = gather(screen, query)
        (chances,) = self._network(evidence.controls[None], evidence.pairs[None], query.plain[None])
        chances = chances[0, :-1]  # the last is "not here"
        pooled: dict[int, float] = {}
        leaders: dict[int, int] = {}
        for row in np.argsort(-chances, kind="stable").tolist():
            group = int(screen.groups[evidence.shortlist[row]])
            pooled[group] = pooled.get(group, 0) + float(chances[row])
            leaders.setdefault(group, row)
        groups = sorted(pooled, key=lambda group: -pooled[group])
        rows, confidences = [leaders[g] for g in groups], [min(pooled[g], 1) for g in groups]
        # Twins that the instruction does not tell apart share their confidence, whatever the layout suggests.
        twins = [0] + [i for i in range(1, len(rows)) if _are_twins(screen, evidence, rows[0], rows[i])]
        share = sum(confidences[i] for i in twins) / len(twins)
        others = [i for i in range(len(rows)) if i not in twins]
        order = [int(evidence.shortlist[rows[i]]) for i in twins + others]
        confidences = [share] * len(twins) + [min(confidences[i], share) for i in others]
        if _is_forbidden(screen, evidence, rows[0]):
            return Ranking(order, [min(c, _FORBIDDEN) for c in confidences], Verdict.ABSENT)
        return Ranking(order, confidences, _judge(confidences))


def is_safe(screen: Screen, query: Query, index: int) -> bool:
    """Whether a control neither contradicts the instruction nor has a twin that fits it as well."""
    wording = screen.wording(index)
    alike = [i for i in range(len(screen.controls)) if i != index and wording and screen.wording(i) == wording]
    evidence = gather(screen, query, np.array([index, *alike[:SHORTLIST]]))
    twins = (_are_twins(screen, evidence, 0, row) for row in range(1, len(evidence.shortlist)))
    return not _is_forbidden(screen, evidence, 0) and not any(twins)


def _are_twins(screen: Screen, evidence: Evidence, row: int, other_row: int) -> bool:
    """They have the same role and wording, and no word of the instruction stands near the first alone."""
    i, j = evidence.shortlist[[row, other_row]]
    wording = screen.wording(i)
    if not wording or wording != screen.wording(j) or screen.controls[i].role is not screen.controls[j].role:
        return False
    own, around, around_other = (values > MATCHES for values in (evidence.own[row], *evidence.around[[row, other_row]]))
    return not (~own & around & ~around_other).any()


def _judge(confidences: list[float]) -> Verdict:
    if confidences[0] >= SURE:
        return Verdict.FOUND
    rivals = [c for c in confidences if c >= _RIVAL * confidences[0]]
    return Verdict.AMBIGUOUS if len(rivals) > 1 and sum(rivals) >= 0.5 else Verdict.ABSENT


def _is_forbidden(screen: Screen, evidence: Evidence, row: int) -> bool:
    """Whether the control contradicts the instruction, however much a net likes it."""
    conflicts, group = evidence.conflicts[row], screen.groups[evidence.shortlist[row]]
    roles = {screen.controls[i].role for i in np.flatnonzero(screen.groups == group)}
    if roles & {Role.CHECKBOX, Role.TOGGLE}:  # one click serves both "enable" and "disable"
        return conflicts.number or conflicts.other_object
    if roles.intersection(INPUTS):  # verbs mean little here: "change", "enter" and "see" all want the field
        return conflicts.number or conflicts.opposite or conflicts.other_object
    return conflicts.number or conflicts.opposite or conflicts.alternative or conflicts.other_object

"""Ranks a screen's controls against an instruction, and decides whether the best one is safe to click."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np

from winclick.grounding.embedded.evidence import Evidence, Query, gather
from winclick.grounding.embedded.linking import INPUTS
from winclick.grounding.embedded.runtime import Network, read_model
from winclick.grounding.embedded.screen import Screen

SURE = 0.7  # the least confidence that `locate` answers with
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
        return Ranking(order, confidences, _judge(screen, query, order[0], confidences))


def _are_twins(screen: Screen, evidence: Evidence, row: int, other_row: int) -> bool:
    """They have the same role and wording, and no word of the instruction stands near the first alone."""
    i, j = evidence.shortlist[[row, other_row]]
    wording = screen.wording(i)
    if not wording or wording != screen.wording(j) or screen.controls[i].role is not screen.controls[j].role:
        return False
    own, around, around_other = evidence.pairs[row, :, 1:3].max(1), *evidence.pairs[[row, other_row], :, 0]
    return not ((own < 0.6) & (around > 0.6) & (around_other < 0.6)).any()


def _judge(screen: Screen, query: Query, best: int, confidences: list[float]) -> Verdict:
    if _has_another_number(screen, query, best):
        return Verdict.ABSENT
    if confidences[0] >= SURE:
        return Verdict.FOUND
    rivals = [c for c in confidences if c >= _RIVAL * confidences[0]]
    return Verdict.AMBIGUOUS if len(rivals) > 1 and sum(rivals) >= 0.5 else Verdict.ABSENT


def _has_another_number(screen: Screen, query: Query, index: int) -> bool:
    """ "Invoice 12" is not "Invoice 13". What an input shows is its value, which an instruction may want changed."""
    control = screen.controls[index]
    if control.role in INPUTS:
        words = screen.text_words.words[screen.labels[index]] if control.label else []
    else:
        words = screen.wording(index)
    asked, shown = ({word for word in group if word[0].isdigit()} for group in (query.words, words))
    return bool(asked - shown) and bool(shown - asked)

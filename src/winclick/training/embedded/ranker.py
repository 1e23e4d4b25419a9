"""Trains the ranker: a few small nets whose scores are averaged, then calibrated on held-out screens."""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from winclick.grounding.embedded.encoder import WIDTH
from winclick.training.embedded.loop import DEVICE, Schedule, export, fit
from winclick.training.embedded.ranker_data import Example

_BATCH = 48
_MEMBERS = 3
_HEADS = 8


def _mlp(*widths: int) -> nn.Sequential:
    layers = [layer for a, b in pairwise(widths) for layer in (nn.Linear(a, b), nn.SiLU())]
    return nn.Sequential(*layers[:-1])


class Scorer(nn.Module):
    def __init__(self, control_features: int, pair_features: int) -> None:
        super().__init__()
        # The instruction's own vector passes through a narrow, noisy gate: enough to tell which words matter and
        # what kind of control is wanted, too little to learn the training questions by heart.
        self.word = nn.Sequential(nn.Dropout(0.4), nn.Linear(WIDTH, 4), nn.Tanh())
        self.intent = nn.Sequential(nn.Dropout(0.5), nn.Linear(WIDTH, 6), nn.Tanh(), nn.Dropout(0.2))
        self.pair = _mlp(pair_features + 4, 32, 2 * _HEADS)
        self.control = _mlp(control_features + 3 * _HEADS + 6, 96, 48)
        self.score = _mlp(2 * 48 + 1, 48, 1)
        self.first_look = nn.Linear(48, 1)
        self.absent = _mlp(48 + 1, 32, 1)

    def forward(self, controls: Tensor, pairs: Tensor, plain: Tensor, there: Tensor) -> Tensor:
        """(batch, controls + 1). `there` is false for padding."""
        plain = plain * 6
        words = self.word(plain[:, None, 1:]).expand(-1, pairs.shape[1], -1, -1)
        values, weights = self.pair(torch.cat([pairs, words], 3)).chunk(2, 3)  # (batch, controls, words, heads)
        summary = [(values * weights.softmax(2)).sum(2), values.amax(2), (values * weights.sigmoid()).sum(2) / 3]
        intent = self.intent(plain[:, :1]).expand(-1, pairs.shape[1], -1)
        states = self.control(torch.cat([controls, *summary, intent], 2))
        first = self.first_look(states).masked_fill(~there[..., None], -1e4)
        leader, strength = (states * first.softmax(1)).sum(1, keepdim=True), first.logsumexp(1, keepdim=True)
        scores = first + self.score(torch.cat([states, leader.expand_as(states), (first - strength).exp()], 2))
        return torch.cat([scores, self.absent(torch.cat([leader, strength / 5], 2))], 1)[..., 0]


class RankerNet(nn.Module):
    calibration: Tensor

    def __init__(self, control_features: int, pair_features: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(Scorer(control_features, pair_features) for _ in range(_MEMBERS))
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))  # sharpness, and a bonus for "not here"

    def logits(self, controls: Tensor, pairs: Tensor, plain: Tensor, there: Tensor) -> Tensor:
        return torch.stack([member(controls, pairs, plain, there) for member in self.members])

    def forward(self, controls: Tensor, pairs: Tensor, plain: Tensor) -> Tensor:
        there = torch.ones_like(controls[..., 0], dtype=torch.bool)
        return _calibrated(self.logits(controls, pairs, plain, there).mean(0), self.calibration).softmax(1)


def _calibrated(logits: Tensor, calibration: Tensor) -> Tensor:
    return torch.cat([logits[:, :-1], logits[:, -1:] + calibration[1]], 1) * calibration[0]


def _collate(examples: list[Example]) -> tuple[list[Tensor], Tensor]:
    """The examples have equally many words."""
    most = max(len(e.controls) for e in examples)

    def padded(rows: np.ndarray) -> np.ndarray:
        return (
            rows
            if len(rows) == most
            else np.concatenate([rows, np.zeros_like(rows, shape=(most - len(rows), *rows.shape[1:]))])
        )

    columns = [
        (
            padded(e.controls),
            padded(e.pairs),
            e.plain,
            np.arange(most) < len(e.controls),
            np.append(padded(e.right[:-1]), e.right[-1]),
        )
        for e in examples
    ]
    *inputs, right = (torch.from_numpy(np.stack(column)).to(DEVICE) for column in zip(*columns, strict=True))
    return inputs, right


def _surprise(logits: Tensor, right: Tensor) -> Tensor:
    return logits.logsumexp(-1) - logits.masked_fill(~right, -1e4).logsumexp(-1)


def _by_word_count(examples: list[Example]) -> dict[int, list[Example]]:
    groups = defaultdict(list)
    for example in examples:
        groups[len(example.plain)].append(example)
    return groups


def train_ranker(examples: list[Example], held_out: list[Example], schedule: Schedule, out: Path) -> None:
    torch.manual_seed(0)
    model, groups = RankerNet(examples[0].controls.shape[1], examples[0].pairs.shape[2]), _by_word_count(examples)

    def loss_at(step: int) -> Tensor:
        rng, losses = np.random.default_rng(step), []
        for member in model.members:
            group = groups[len(examples[rng.integers(len(examples))].plain)]
            inputs, right = _collate([group[i] for i in rng.integers(len(group), size=_BATCH)])
            logits = member(*inputs)
            exact = _surprise(logits, right == right.amax(1, keepdim=True))
            # Ranking among the controls is taught apart from "not here" too, since users may force an answer.
            forced = _surprise(logits[:, :-1], right[:, :-1] > 0) * (right[:, -1] == 0)
            losses.append((_surprise(logits, right > 0) + 0.3 * exact + 0.5 * forced).mean())
        return torch.stack(losses).mean()

    fit(model, loss_at, schedule, out.with_suffix(".safetensors"))
    _calibrate(model, held_out)
    (controls, pairs, plain, _), _ = _collate(examples[:1])
    export(model, {"controls": (controls.cpu(), [1]), "pairs": (pairs.cpu(), [1, 2]), "plain": (plain.cpu(), [1])}, out)


def _calibrate(model: RankerNet, held_out: list[Example]) -> None:
    with torch.no_grad():
        batches = [_collate(group) for group in _by_word_count(held_out).values()]
        scored = [(model.logits(*(t.cpu() for t in inputs)).mean(0), right.cpu() > 0) for inputs, right in batches]
    grid = torch.cartesian_prod(torch.linspace(0.5, 1.5, 21), torch.linspace(-2, 2, 21))
    losses = [
        sum(_surprise(_calibrated(logits, point), right).sum().item() for logits, right in scored) for point in grid
    ]
    model.calibration.copy_(grid[int(np.argmin(losses))])

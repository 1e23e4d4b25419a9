"""Trains the glyph model, together with the adapter that bends MiniLM's space towards the language of interfaces.

After training, an instruction lies near the icons and the captions that serve it.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from winclick.grounding.embedded.encoder import WIDTH, Encoder
from winclick.grounding.embedded.glyphs import SIDE
from winclick.storage import replacing
from winclick.training.embedded.glyph_data import GlyphData
from winclick.training.embedded.layers import Residual, conv
from winclick.training.embedded.lexicon import Caption
from winclick.training.embedded.loop import DEVICE, Schedule, export, fit
from winclick.training.embedded.phrasing import ask_by_name, embellish

_BATCH = 192
_SHARPNESS = 18.0


class GlyphNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv(3, 48, 2, kernel=4),  # 16 x 16
            conv(48, 48),
            conv(48, 96, 2),
            Residual(96),
            conv(96, 192, 2),  # 4 x 4
            Residual(192),
            conv(192, 96, kernel=1),
        )
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(0.15), nn.Linear(16 * 96, WIDTH))

    def forward(self, pixels: Tensor) -> Tensor:  # (batch, SIDE, SIDE, 3), uint8
        x = pixels.permute(0, 3, 1, 2).float()
        x = x - x.mean((1, 2, 3), keepdim=True)
        x = x / (x.square().mean((1, 2, 3), keepdim=True).sqrt() + 6)  # so a greyed icon looks like a lit one
        return F.normalize(self.head(self.body(x)).float())


class Adapter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        last = nn.Linear(2 * WIDTH, WIDTH)
        nn.init.zeros_(last.weight)
        self.bend = nn.Sequential(nn.Dropout(0.15), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Dropout(0.2), last)

    def forward(self, sentences: Tensor) -> Tensor:  # (batch, WIDTH)
        x = sentences * WIDTH**0.5
        return F.normalize(x + self.bend(x).float())


class PhraseBank:
    """MiniLM's vectors for groups of phrases, and for a few rewordings of each."""

    def __init__(self, groups: Sequence[Sequence[str]], encoder: Encoder) -> None:
        self._spans = np.cumsum([0, *map(len, groups)])
        self.vectors = torch.from_numpy(encoder([phrase for group in groups for phrase in group])).to(DEVICE)

    def first(self, groups: np.ndarray) -> Tensor:
        return self.vectors[self._spans[groups]]

    def draw(self, groups: np.ndarray, rng: np.random.Generator) -> Tensor:
        return self.vectors[rng.integers(self._spans[groups], self._spans[groups + 1])]


def contrast(queries: Tensor, keys: Tensor, fits: Tensor) -> Tensor:
    """Each query that has a fitting key should prefer those keys to the rest."""
    asked = fits.any(1)
    chances = (queries[asked] @ keys.T * _SHARPNESS).float().log_softmax(1)
    return -((chances * fits[asked]).sum(1) / fits[asked].sum(1)).mean()


def train_glyphs(data: GlyphData, captions: list[Caption], schedule: Schedule, out: Path) -> None:
    """Writes glyphs.onnx, adapter.onnx and names.npz into `out`."""
    encoder, wording, known = Encoder(), Random(0), len(data.names)
    groups = [
        [*phrases, *(ask_by_name(phrases[0], "icon", wording) for _ in range(5 if g < known else 1))]
        + [embellish(phrase, wording) for phrase in phrases[1:]]
        for g, phrases in enumerate(data.phrases)
    ]
    by_caption: dict[str, list[str]] = defaultdict(list)
    for caption in captions:
        by_caption[caption.text.lower()] += caption.phrases
    asks = [[text, ask_by_name(text, "option", wording), *phrases] for text, phrases in by_caption.items()]
    icon_bank, caption_bank = PhraseBank(groups, encoder), PhraseBank(asks, encoder)
    torch.manual_seed(0)
    net, adapter = GlyphNet().to(memory_format=torch.channels_last), Adapter()  # type: ignore[call-overload]

    def loss_at(step: int) -> Tensor:
        rng, noise = Random(step), np.random.default_rng(step)
        crops, fitting = zip(*(data.sample(rng, noise) for _ in range(_BATCH)), strict=True)
        present = sorted({group for groups in fitting for group in groups})
        shown = np.array(present + list(set(rng.sample(range(known), min(known, 192))) - set(present)))
        column = {group: i for i, group in enumerate(shown.tolist())}
        fits = torch.zeros(_BATCH, len(shown), dtype=torch.bool)
        fits[tuple(zip(*((row, column[g]) for row, groups in enumerate(fitting) for g in groups), strict=True))] = True
        fits = fits.to(DEVICE)
        glyphs, phrases = net(torch.from_numpy(np.stack(crops)).to(DEVICE)), adapter(icon_bank.draw(shown, noise))
        loss = contrast(glyphs, phrases, fits) + contrast(phrases, glyphs, fits.T)
        # A phrase should also find the caption, or the icon's name, that it paraphrases.
        some, named = noise.permutation(len(asks))[:96], noise.permutation(known)[:32]
        asked = adapter(torch.cat([caption_bank.draw(some, noise), icon_bank.draw(named, noise)]))
        written = adapter(torch.cat([caption_bank.first(some), icon_bank.first(named)]))
        return loss + 0.5 * contrast(asked, written, torch.eye(len(asked), dtype=torch.bool, device=DEVICE))

    fit(nn.ModuleList([net, adapter]), loss_at, schedule, out / "glyphs.safetensors")
    export(net, {"pixels": (torch.zeros(2, SIDE, SIDE, 3, dtype=torch.uint8), [0])}, out / "glyphs.onnx")
    export(adapter, {"sentences": (torch.zeros(2, WIDTH), [0])}, out / "adapter.onnx")
    with torch.no_grad(), replacing(out / "names.npz") as path:
        noise = np.random.default_rng(0)
        centres = torch.stack([adapter(icon_bank.draw(np.arange(known), noise).cpu()) for _ in range(64)]).mean(0)
        np.savez(path, names=np.array(data.names), vectors=F.normalize(centres).half().numpy())

"""Several questions in one sequence, after one copy of the image.

Each question attends only to the image and to itself, and its positions start right after the image. So the model
computes exactly what it would for that question alone, and no answer can leak into another.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutputWithPooling

from winclick.grounding.mllm.chat import Request
from winclick.grounding.mllm.local import encode, render
from winclick.images import load_image
from winclick.storage import replacing
from winclick.training.mllm.plan import Pack

_NO_IMAGE = Image.new("RGB", (1, 1))


def _shared_length(a: list[int], b: list[int]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


@dataclass(frozen=True)
class Packed:
    inputs: dict[str, Any]
    answers: Tensor  # the tokens that the kept logits should predict
    weights: Tensor  # each question's add up to 1

    def loss(self, model: Any) -> Tensor:
        """The sum over questions of the mean loss on the answer's tokens."""
        logits = model(**self.inputs, use_cache=False).logits[0]
        return (F.cross_entropy(logits.float(), self.answers, reduction="none") * self.weights).sum()


class Packer:
    def __init__(self, model: Any, processor: Any, cache: Path | None = None) -> None:
        """With `cache`, the vision encoder is taken to be frozen, and runs once for each image."""
        self._model, self._processor, self._cache = model, processor, cache
        probe, other = self._tokens("A"), self._tokens("B")
        self._shared = _shared_length(probe, other)
        self._probe_tail = len(probe) - self._shared

    def __call__(self, pack: Pack, device: torch.device) -> Packed:
        image = {name: value.to(device) for name, value in self._image_inputs(pack.image, device).items()}
        ids = image.pop("head").tolist()
        head = len(ids)
        positions, owners = list(range(head)), [0] * head
        kept: list[int] = []
        weights: list[float] = []
        for number, (prompt, answer) in enumerate(pack.questions, 1):
            tokens = self._tokens(prompt, answer)[self._shared :]
            asked = _shared_length(tokens, self._tokens(prompt)[self._shared :])
            kept += range(len(ids) + asked - 1, len(ids) + len(tokens) - 1)
            weights += [1 / (len(tokens) - asked)] * (len(tokens) - asked)
            ids += tokens
            positions += range(head, head + len(tokens))
            owners += [number] * len(tokens)
        sequence, owner, keep = (torch.tensor(values, device=device) for values in (ids, owners, kept))
        inputs: dict[str, Any] = {
            "input_ids": sequence[None],
            "position_ids": torch.tensor([positions], device=device),
            "attention_mask": ((owner[None] == 0) | (owner[None] == owner[:, None])).tril()[None, None],
            "logits_to_keep": keep,
        }
        if "features" in image:
            features: Any = [image.pop("features")]
            inputs["mm_encoder_outputs"] = {"image": BaseModelOutputWithPooling(pooler_output=features)}
        return Packed(inputs | image, sequence[keep + 1], torch.tensor(weights, device=device))

    def _tokens(self, prompt: str, answer: str | None = None) -> list[int]:
        text = render(self._processor, Request(_NO_IMAGE, prompt), answer)
        return list(
            self._processor.tokenizer(text if answer is None else text.rstrip(), add_special_tokens=False).input_ids
        )

    def _image_inputs(self, path: Path, device: torch.device) -> dict[str, Tensor]:
        """The ids up to where the question starts, with the image's pixels or its features."""
        stored = self._cache and self._cache / f"{hashlib.sha256(path.read_bytes()).hexdigest()}.safetensors"
        if stored and stored.exists():
            return load_file(stored)
        inputs = encode(self._processor, [Request(Image.fromarray(load_image(path)), "A")])
        head = inputs.pop("input_ids")[0, : -self._probe_tail]
        del inputs["attention_mask"]
        if not stored:
            return {"head": head, **inputs}
        with torch.no_grad():
            features = self._model.get_image_features(**{k: v.to(device) for k, v in inputs.items()}).pooler_output
        tensors = {"head": head, "features": torch.cat(features).cpu()}
        with replacing(stored) as partial:
            save_file(tensors, partial)
        return tensors

"""Images and conversations as Phi-3-vision's inputs."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor
from transformers import PreTrainedTokenizerFast
from transformers.utils.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD
from transformers.utils.hub import cached_file

from winclick.grounding.mllm.phi3v.model import GRID, TILE

_IMAGE, _END = "<|image_1|>", "<|end|>"


def fitted_size(width: int, height: int, num_crops: int) -> tuple[int, int]:
    """The size that an image is scaled to, before padding to whole tiles."""
    if height > width:
        return fitted_size(height, width, num_crops)[::-1]
    ratio = width / height
    across = max(s for s in range(1, num_crops + 1) if s * math.ceil(s / ratio) <= num_crops)
    return TILE * across, max(1, int(TILE * across / ratio))


def token_count(height: int, width: int) -> int:
    rows, columns = height // TILE * GRID, width // TILE * GRID
    return rows * (columns + 1) + 1 + GRID * (GRID + 1)


def cut_tiles(image: Image.Image, num_crops: int) -> tuple[Tensor, tuple[int, int]]:
    """(num_crops + 1, 3, TILE, TILE): the global view, the tiles, then zeros; and the padded height and width."""
    # A portrait is resized lying down, as in training: Pillow rounds between its horizontal and vertical passes.
    portrait = image.height > image.width
    image = image.convert("RGB").transpose(Image.Transpose.TRANSPOSE) if portrait else image.convert("RGB")
    pixels = np.asarray(image.resize(fitted_size(*image.size, num_crops), Image.Resampling.BILINEAR))
    spare = -len(pixels) % TILE
    pixels = np.pad(pixels, ((spare // 2, spare - spare // 2), (0, 0), (0, 0)), constant_values=255)
    whole = (torch.from_numpy(pixels) / 255 - torch.tensor(OPENAI_CLIP_MEAN)) / torch.tensor(OPENAI_CLIP_STD)
    whole = whole.permute(2, 1, 0) if portrait else whole.permute(2, 0, 1)
    overview = F.interpolate(whole[None], (TILE, TILE), mode="bicubic")
    tiles = whole.unfold(1, TILE, TILE).unfold(2, TILE, TILE).flatten(1, 2).transpose(0, 1)
    unused = torch.zeros(num_crops - len(tiles), 3, TILE, TILE)
    return torch.cat([overview, tiles, unused]), (whole.shape[1], whole.shape[2])


class Phi3VProcessor:
    """The part of transformers' processor interface that winclick uses, for one image a conversation."""

    def __init__(self, tokenizer: Any, settings: dict[str, Any]) -> None:
        self.tokenizer, self.settings = tokenizer, settings
        self.stop_ids = [tokenizer.convert_tokens_to_ids(_END)]

    @classmethod
    def from_pretrained(cls, name: str) -> Self:
        # LlamaTokenizer, which AutoTokenizer may pick, drops the word-start marker after special tokens.
        tokenizer = PreTrainedTokenizerFast.from_pretrained(name, trust_remote_code=False)
        return cls(tokenizer, json.loads(Path(str(cached_file(name, "preprocessor_config.json"))).read_bytes()))

    def save_pretrained(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder)
        (folder / "preprocessor_config.json").write_text(json.dumps(self.settings, indent=2))

    def apply_chat_template(self, messages: Sequence[Any], add_generation_prompt: bool, **_: Any) -> str:
        turns = [(m["role"], "".join(part.get("text", f"{_IMAGE}\n") for part in m["content"])) for m in messages]
        return (
            "".join(f"<|{role}|>\n{text}{_END}\n" for role, text in turns) + "<|assistant|>\n" * add_generation_prompt
        )

    def __call__(self, text: Sequence[str], images: Sequence[Sequence[Image.Image]], **_: Any) -> dict[str, Tensor]:
        """Padded on the left."""
        crops, sizes = zip(*(cut_tiles(image, self.settings["num_crops"]) for (image,) in images), strict=True)
        rows = []
        for prompt, size in zip(text, sizes, strict=True):
            # Each side of the image is tokenized alone, and so gets its own start token.
            before, after = (self.tokenizer(piece).input_ids for piece in prompt.split(_IMAGE))
            rows.append(before + [-1] * token_count(*size) + after)
        length = max(map(len, rows))
        return {
            "input_ids": torch.tensor([[self.tokenizer.pad_token_id] * (length - len(row)) + row for row in rows]),
            "attention_mask": torch.tensor([[0] * (length - len(row)) + [1] * len(row) for row in rows]),
            "pixel_values": torch.stack(crops),
            "image_sizes": torch.tensor(sizes),
        }

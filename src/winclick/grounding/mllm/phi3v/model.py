"""The network, under the published checkpoints' own key names."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import CLIPVisionConfig, CLIPVisionModel, GenerationMixin, Phi3Config, Phi3ForCausalLM, Phi3Model
from transformers.modeling_outputs import BaseModelOutputWithPooling

TILE = 336
GRID = 12  # image tokens along a tile's side
# CLIP ViT-L/14. The published config only names it.
_CLIP = {
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_hidden_layers": 24,
    "num_attention_heads": 16,
    "image_size": TILE,
    "patch_size": 14,
    "hidden_act": "quick_gelu",
    "layer_norm_eps": 1e-5,
}


class Phi3VConfig(Phi3Config):
    model_type = "phi3_v"


class ImageEmbedding(nn.Module):
    def __init__(self, config: Phi3Config) -> None:
        super().__init__()
        clip = CLIPVisionConfig(**getattr(config, "vision_config", _CLIP))
        width = 4 * clip.hidden_size
        self.img_processor = CLIPVisionModel(clip)
        self.glb_GN = nn.Parameter(torch.zeros(1, 1, width))  # between the tiles and the global view
        self.sub_GN = nn.Parameter(torch.zeros(1, 1, 1, width))  # at the end of each row
        self.img_projection = nn.Sequential(
            nn.Linear(width, config.hidden_size), nn.GELU(), nn.Linear(config.hidden_size, config.hidden_size)
        )

    def forward(self, pixel_values: Tensor, image_sizes: Tensor) -> list[Tensor]:
        """For each image, (tokens, hidden). `pixel_values` is (images, crops, 3, TILE, TILE), global view first."""
        embeddings = []
        for crops, (height, width) in zip(pixel_values, image_sizes.tolist(), strict=True):
            rows, columns = height // TILE, width // TILE
            states = self.img_processor(crops[: 1 + rows * columns], output_hidden_states=True).hidden_states
            patches = states[-2][:, 1:]  # (crops, 24 * 24, clip)
            parts = self._lay_out(patches[1:], rows, columns), self.glb_GN[0], self._lay_out(patches[:1], 1, 1)
            embeddings.append(self.img_projection(torch.cat(parts)))
        return embeddings

    def _lay_out(self, patches: Tensor, rows: int, columns: int) -> Tensor:
        """Joins each 2 x 2 patches into a token, and reads the tiles as one grid, row by row."""
        grid = patches.reshape(rows, columns, GRID, 2, GRID, 2, -1).permute(0, 2, 1, 4, 3, 5, 6)
        grid = grid.reshape(rows * GRID, columns * GRID, -1)
        return torch.cat([grid, self.sub_GN[0].expand(len(grid), 1, -1)], 1).flatten(0, 1)


class Phi3VModel(Phi3Model):
    config: Phi3VConfig

    def __init__(self, config: Phi3VConfig) -> None:
        super().__init__(config)
        self.vision_embed_tokens = ImageEmbedding(config)
        self.post_init()

    def forward(
        self,
        input_ids: Tensor,
        inputs_embeds: None = None,  # Phi3ForCausalLM passes it
        pixel_values: Tensor | None = None,
        image_sizes: Tensor | None = None,
        mm_encoder_outputs: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> Any:
        """Negative ids mark where image tokens go."""
        embeddings = self.embed_tokens(input_ids.clamp(min=0))
        if (slots := input_ids < 0).any():
            known = mm_encoder_outputs and mm_encoder_outputs["image"].pooler_output
            images = torch.cat(known or self.vision_embed_tokens(pixel_values, image_sizes))
            embeddings = embeddings.masked_scatter(slots[..., None], images.to(embeddings))
        return super().forward(inputs_embeds=embeddings, **kwargs)


class Phi3VForCausalLM(Phi3ForCausalLM):
    config: Phi3VConfig
    _no_split_modules = ["Phi3DecoderLayer", "CLIPEncoderLayer"]  # noqa: RUF012
    # Phi-3's own version drops the cache at 4,096 tokens, when the image is no longer at hand to encode again.
    prepare_inputs_for_generation = GenerationMixin.prepare_inputs_for_generation

    def __init__(self, config: Phi3VConfig) -> None:
        super(Phi3ForCausalLM, self).__init__(config)
        self.model, self.vocab_size = Phi3VModel(config), config.vocab_size
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size, bias=False)
        self.post_init()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        position_ids: Tensor | None = None,
        pixel_values: Tensor | None = None,
        image_sizes: Tensor | None = None,
        logits_to_keep: int | Tensor = 0,
        cache: Any = None,
        **kwargs: Any,
    ) -> Any:
        """`generate` reads this signature to learn which inputs it may pass."""
        text = {"attention_mask": attention_mask, "position_ids": position_ids, "logits_to_keep": logits_to_keep}
        return super().forward(
            input_ids, pixel_values=pixel_values, image_sizes=image_sizes, cache=cache, **text, **kwargs
        )

    def get_image_features(self, pixel_values: Tensor, image_sizes: Tensor) -> BaseModelOutputWithPooling:
        return BaseModelOutputWithPooling(
            pooler_output=self.get_submodule("model.vision_embed_tokens")(pixel_values, image_sizes)
        )

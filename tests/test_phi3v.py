"""Our Phi-3-vision against the reference code's outputs on a tiny random checkpoint."""

import json
import re

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from winclick.grounding.mllm.phi3v.model import Phi3VConfig, Phi3VForCausalLM
from winclick.grounding.mllm.phi3v.processor import cut_tiles, fitted_size, token_count


@pytest.fixture(scope="module")
def oracle(test_data):
    return test_data / "phi3-vision-oracle"


@pytest.fixture(scope="module")
def model(oracle):
    return Phi3VForCausalLM.from_pretrained(oracle / "checkpoint", attn_implementation="sdpa").eval()


@pytest.mark.parametrize("case", ["landscape", "portrait", "tiny", "two_images_long"])
@torch.no_grad()
def test_pixels_embeddings_logits_and_greedy_tokens_match_the_reference(case, oracle, model):
    facts = json.loads((oracle / "expected.json").read_text())["cases"][case]
    tensors = load_file(oracle / "expected.safetensors")
    expected = {key.partition(".")[2]: value for key, value in tensors.items() if key.startswith(f"{case}.")}
    crops, sizes = zip(*(cut_tiles(Image.open(oracle / f), facts["num_crops"]) for f in facts["images"]), strict=True)
    images, ids = {"pixel_values": torch.stack(crops), "image_sizes": torch.tensor(sizes)}, expected["input_ids"]
    output = model(ids, labels=expected["labels"], **images)
    ours = {"image_sizes": images["image_sizes"], "logits_last8": output.logits[0, -8:], "loss": output.loss}
    if "pixel_sample" in expected:
        ours["pixel_sample"] = images["pixel_values"][..., ::15, ::15]
        ours["image_embeds"] = model.get_image_features(**images).pooler_output[0]
    for name, value in ours.items():
        torch.testing.assert_close(value.squeeze(), expected[name].squeeze(), atol=1e-4, rtol=0, msg=name)
    greedy = model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=8, eos_token_id=None, **images)
    assert greedy[0, -8:].tolist() == facts["greedy"]


def test_sizes_and_token_counts_match_the_reference(oracle):
    for row in json.loads((oracle / "expected.json").read_text())["size_table"]:
        width, height = (-(-side // 336) * 336 for side in fitted_size(row["width"], row["height"], row["num_crops"]))
        assert (width, height) == (row["padded_width"], row["padded_height"])
        assert token_count(height, width) == row["num_img_tokens"]


def test_the_real_config_gives_the_real_shapes(oracle):
    real = json.loads((oracle / "real_model.json").read_text())
    with torch.device("meta"):
        model = Phi3VForCausalLM(Phi3VConfig.from_dict(real["config"], attn_implementation="sdpa"))
    shapes = {re.sub(r"layers\.\d+", "layers.N", key): list(value.shape) for key, value in model.state_dict().items()}
    # transformers takes this prefix off when it loads CLIP, and puts it back when it saves.
    assert shapes == {key.replace("vision_model.", ""): shape for key, shape in real["checkpoint"]["shapes"].items()}
    assert model.num_parameters() == real["checkpoint"]["parameters"]


def test_saving_keeps_the_published_key_names(oracle, model, tmp_path):
    model.save_pretrained(tmp_path)
    assert load_file(tmp_path / "model.safetensors").keys() == load_file(oracle / "checkpoint/model.safetensors").keys()

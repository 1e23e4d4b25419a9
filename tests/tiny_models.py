"""Random models of the real architectures, small enough to train in seconds."""

import json

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor, PreTrainedTokenizerFast

from winclick.grounding.mllm.phi3v.model import Phi3VConfig, Phi3VForCausalLM

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
_TEXT = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
_VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def tiny_smolvlm(folder):
    config, processor = AutoConfig.from_pretrained(SMOLVLM), AutoProcessor.from_pretrained(SMOLVLM)
    config.text_config.update(_TEXT | {"num_key_value_heads": 2, "head_dim": 32})
    config.vision_config.update(_VISION | {"image_size": 128})
    processor.image_seq_len = 4
    processor.image_processor.max_image_size = processor.image_processor.size = {"longest_edge": 128}
    torch.manual_seed(0)
    model = AutoModelForImageTextToText.from_config(config, dtype=torch.float32)
    model.lm_head.weight.data.normal_(std=0.3)  # LoRA leaves the head as it is, so it must be able to say anything
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def _save_tokenizer(folder, special):
    letters = Tokenizer(
        models.BPE({t: i for i, t in enumerate(special + sorted(pre_tokenizers.ByteLevel.alphabet()))}, [])
    )
    letters.pre_tokenizer, letters.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    letters.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    letters.add_special_tokens(special)
    ends = {"bos_token": "<s>", "eos_token": special[1], "pad_token": special[1]}
    PreTrainedTokenizerFast(tokenizer_object=letters, **ends).save_pretrained(folder)


def tiny_phi3v(folder):
    special = ["<s>", "<|endoftext|>", "<|user|>", "<|assistant|>", "<|end|>"]
    _save_tokenizer(folder, special)
    (folder / "preprocessor_config.json").write_text(json.dumps({"num_crops": 1}))
    vision = _VISION | {"image_size": 336, "patch_size": 14}
    config = Phi3VConfig(**_TEXT, vocab_size=264, pad_token_id=1, eos_token_id=1, vision_config=vision)
    torch.manual_seed(0)
    model = Phi3VForCausalLM(config)
    model.lm_head.weight.data.normal_(std=0.3)
    model.save_pretrained(folder)
    return folder


def tiny_qwen(folder):
    _save_tokenizer(folder, ["<s>", "<|endoftext|>", "<|vision_start|>", "<|image_pad|>", "<|video_pad|>"])
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_processor_type": "Qwen2VLImageProcessor"}))
    part = "{% for p in m.content %}{{ p.text or '<|vision_start|><|image_pad|>' }}{% endfor %}"
    (folder / "chat_template.jinja").write_text("{% for m in messages %}" + part + "{% endfor %}")
    rope = {"rope_type": "default", "mrope_section": [4, 6, 6], "rope_theta": 1e4}
    config = AutoConfig.for_model(
        "qwen2_5_vl",
        text_config=_TEXT | {"num_key_value_heads": 2, "vocab_size": 264, "rope_parameters": rope},
        vision_config={"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 64},
        vision_start_token_id=2,
        image_token_id=3,
        video_token_id=4,
    )
    torch.manual_seed(0)
    AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    return folder

"""Runs a transformers model in this process."""

import threading
from collections.abc import Sequence
from typing import Any, Self

import torch

from winclick.dependencies import has_bfloat16
from winclick.grounding.mllm.chat import Request
from winclick.grounding.mllm.checkpoints import load_checkpoint


def render(processor: Any, request: Request, answer: str | None = None) -> str:
    """The conversation in the model's template, up to where it answers, or with that answer."""
    content = [{"type": "image"}, {"type": "text", "text": request.text}]
    turns = [("system", [{"type": "text", "text": request.system}])] * bool(request.system)
    turns.append(("user", content[::-1] if request.text_first else content))
    turns += [("assistant", [{"type": "text", "text": answer}])] if answer is not None else []
    messages = [{"role": role, "content": parts} for role, parts in turns]
    return str(processor.apply_chat_template(messages, add_generation_prompt=answer is None, tokenize=False))


def encode(processor: Any, requests: Sequence[Request]) -> dict[str, torch.Tensor]:
    texts, start = [render(processor, request) for request in requests], processor.tokenizer.bos_token
    options = {
        "padding": True,
        "padding_side": "left",
        "add_special_tokens": not (start and texts[0].startswith(start)),
    }
    return dict(processor(text=texts, images=[[r.image] for r in requests], return_tensors="pt", **options))


class LocalModel:
    def __init__(self, model: Any, processor: Any, batch_size: int = 4) -> None:
        self.model, self.processor, self._batch_size = model, processor, batch_size
        self._lock = threading.Lock()

    @classmethod
    def load(cls, name: str) -> Self:
        cuda = torch.cuda.is_available()
        dtype = torch.bfloat16 if has_bfloat16() else torch.float16 if cuda else torch.float32
        model, processor = load_checkpoint(name, dtype=dtype, device_map="auto" if cuda else None)
        return cls(model.eval(), processor)

    def __call__(self, requests: Sequence[Request]) -> list[str]:
        with self._lock:
            starts = range(0, len(requests), self._batch_size)
            return [answer for i in starts for answer in self._generate(requests[i : i + self._batch_size])]

    def _generate(self, requests: Sequence[Request]) -> list[str]:
        inputs = {
            name: value.to(self.model.device, self.model.dtype if value.is_floating_point() else None)
            for name, value in encode(self.processor, requests).items()
        }
        tokenizer, known = self.processor.tokenizer, self.model.generation_config.eos_token_id
        stops = {*(known if isinstance(known, list) else [known]), tokenizer.eos_token_id}
        stops = (stops | set(getattr(self.processor, "stop_ids", ()))) - {None}
        limit = max(request.max_tokens for request in requests)
        output = self.model.generate(
            **inputs,
            max_new_tokens=limit,
            do_sample=False,
            eos_token_id=sorted(stops),
            pad_token_id=tokenizer.pad_token_id,
        )
        return list(tokenizer.batch_decode(output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True))

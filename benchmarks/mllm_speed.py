"""Our wrapper against bare `generate`, and our training against a plain Trainer loop, on SmolVLM-256M.

python benchmarks/mllm_speed.py
"""

import statistics
import tempfile
import time
from pathlib import Path

import torch
from PIL import Image

from winclick.data.practice import write_practice_set
from winclick.data.samples import read_samples
from winclick.dependencies import extra, has_bfloat16

with extra("train"):
    from transformers import Trainer, TrainingArguments

    from winclick.grounding.mllm.chat import Request
    from winclick.grounding.mllm.dialects import DIALECTS
    from winclick.grounding.mllm.grounder import MllmGrounder
    from winclick.grounding.mllm.local import LocalModel, render
    from winclick.training.mllm import run
    from winclick.training.mllm.plan import plan_steps
    from winclick.training.mllm.preparing import prepare
    from winclick.training.mllm.recipe import Recipe

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
EDITOR = Path(__file__).parent.parent / "examples" / "editor.png"


def wrapper() -> None:
    """Times `generate` inside a whole `locate`. The rest is ours, or the processor's, which any caller needs."""
    local, spent = LocalModel.load(MODEL), {}

    def timed(name, function):
        def call(*args, **kwargs):
            start = time.perf_counter()
            result = function(*args, **kwargs)
            spent[name] = time.perf_counter() - start
            return result

        return call

    def backend(requests):
        local(requests)
        return ["(0.20,0.24)"]  # the untuned model gives no point, which would skip the snapping

    local.model.generate = timed("generate", local.model.generate)
    locate, shares = timed("whole", MllmGrounder(MODEL, DIALECTS["winclick"], backend).locate), []
    for instruction in ("warm up", "make the text bold", "save the file", "undo"):
        locate(EDITOR, instruction)
        shares.append(spent["whole"] / spent["generate"] - 1)
    print(f"locate takes {statistics.median(shares[1:]):.1%} longer than its generate ({spent['generate']:.1f} s)")


def training(folder: Path) -> None:
    """One epoch, so that the feature cache gives no gain. Both times include loading the model."""
    data = write_practice_set(folder / "data", 4)
    recipe = Recipe(model=MODEL, data=data, out=folder / "ours", tiles=1, batch_size=8, questions_per_screen=8)
    packs = [pack for step in plan_steps(read_samples(data), recipe) for pack in step]
    questions = [(pack.image, *question) for pack in packs for question in pack.questions]

    start = time.perf_counter()
    run.train(recipe)
    ours = time.perf_counter() - start

    start, cuda = time.perf_counter(), torch.cuda.is_available()
    model, processor = prepare(recipe, torch.device("cuda" if cuda else "cpu"), has_bfloat16())

    def collate(batch):
        images = [[Image.open(path)] for path, _, _ in batch]
        texts = [render(processor, Request(i[0], q), a) for i, (_, q, a) in zip(images, batch, strict=True)]
        inputs = processor(text=texts, images=images, padding=True, return_tensors="pt")
        return {**inputs, "labels": inputs["input_ids"].masked_fill(inputs["attention_mask"] == 0, -100)}

    settings = {"num_train_epochs": 1, "per_device_train_batch_size": 8, "bf16": has_bfloat16(), "use_cpu": not cuda}
    quiet = {"report_to": [], "save_strategy": "no", "remove_unused_columns": False, "disable_tqdm": True}
    Trainer(model, TrainingArguments(folder / "plain", **settings, **quiet), collate, questions).train()
    plain = time.perf_counter() - start
    print(f"{len(questions)} questions: ours {ours:.1f} s, Trainer {plain:.1f} s, {plain / ours:.1f}x as many a second")


if __name__ == "__main__":
    wrapper()
    with tempfile.TemporaryDirectory() as scratch:
        training(Path(scratch))

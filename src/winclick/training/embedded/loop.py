"""The training loop that every embedded model shares."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from rich.progress import Progress, TimeElapsedColumn
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from winclick.storage import replacing

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_CHECKPOINT_SECONDS = 60


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    decay: float = 0.02
    half: bool = True  # bfloat16, on hardware that has it

    def rate_at(self, step: int) -> float:
        warm_up = min(1, (step + 1) / min(150, self.steps / 10))
        return self.rate * warm_up * min(1, (1 - step / self.steps) / 0.6)


def fit(model: nn.Module, loss_at: Callable[[int], Tensor], schedule: Schedule, checkpoint: Path) -> None:
    """Trains, or resumes from `checkpoint`. `loss_at(step)` draws its batch from the step's number alone."""
    model.to(DEVICE).train()
    groups: list[dict[str, Any]] = [
        {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": schedule.decay},
        {"params": [p for p in model.parameters() if p.ndim <= 1], "weight_decay": 0},
    ]
    optimizer, first = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True), 0
    if checkpoint.exists():
        first = _restore(model, optimizer, checkpoint)
    half = schedule.half and (DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported())
    saved, mean = time.monotonic(), math.nan
    with Progress(*Progress.get_default_columns(), TimeElapsedColumn()) as progress:
        task = progress.add_task(checkpoint.stem, total=schedule.steps, completed=first)
        for step in range(first, schedule.steps):
            torch.manual_seed(step)
            for group in optimizer.param_groups:
                group["lr"] = schedule.rate_at(step)
            with torch.autocast(DEVICE.type, torch.bfloat16, enabled=half):
                loss = loss_at(step)
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(model.parameters(), 2.0)
            optimizer.step()
            mean = loss.item() if math.isnan(mean) else 0.98 * mean + 0.02 * loss.item()
            progress.advance(task)
            if time.monotonic() - saved > _CHECKPOINT_SECONDS or step + 1 == schedule.steps:
                _save(model, optimizer, step + 1, checkpoint)
                progress.console.print(f"{checkpoint.stem}: step {step + 1} of {schedule.steps}, loss {mean:.3f}")
                saved = time.monotonic()
    model.cpu().eval()


def _save(model: nn.Module, optimizer: torch.optim.Optimizer, step: int, checkpoint: Path) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": value for name, value in moments.items()}
    with replacing(checkpoint) as path:
        save_file({k: v.contiguous() for k, v in tensors.items()}, path, {"format": "1", "step": str(step)})


def load_weights(model: nn.Module, checkpoint: Path) -> None:
    model.load_state_dict({k[6:]: v for k, v in load_file(checkpoint).items() if k.startswith("model/")})


def _restore(model: nn.Module, optimizer: torch.optim.Optimizer, checkpoint: Path) -> int:
    load_weights(model, checkpoint)
    state = optimizer.state_dict()
    with safe_open(checkpoint, "pt") as file:
        for key in file.keys():  # noqa: SIM118
            if key.startswith("optimizer/"):
                _, index, name = key.split("/")
                # Fused AdamW needs each moment laid out in memory as its parameter is.
                parameter = [p for group in optimizer.param_groups for p in group["params"]][int(index)]
                value = file.get_tensor(key)
                value = torch.empty_like(parameter).copy_(value) if value.shape == parameter.shape else value
                state["state"].setdefault(int(index), {})[name] = value
        optimizer.load_state_dict(state)
        return int(file.metadata()["step"])


def export(model: nn.Module, inputs: dict[str, tuple[Tensor, list[int]]], path: Path) -> None:
    """Writes ONNX. Each input comes with an example and the axes whose size varies."""
    axes = {name: {axis: f"{name}_{axis}" for axis in varying} for name, (_, varying) in inputs.items()}
    examples = tuple(example for example, _ in inputs.values())
    with replacing(path) as partial:
        torch.onnx.export(model.eval(), examples, partial, input_names=list(inputs), dynamic_axes=axes, dynamo=False)

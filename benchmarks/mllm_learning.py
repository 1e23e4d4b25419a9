"""Scores a model on a data set's validation split before and after fine-tuning, with 95% intervals.

python benchmarks/mllm_learning.py RECIPE.toml      (after `winclick train RECIPE.toml`)
"""

import math
import statistics
import sys
from pathlib import Path

from winclick.data.samples import read_samples
from winclick.dependencies import extra

with extra("train"):
    from winclick.grounding.mllm.local import LocalModel
    from winclick.training.mllm.recipe import read_recipe
    from winclick.training.mllm.scores import score

Z = 1.96


def wilson(hits: list[float]) -> str:
    n, p = len(hits), statistics.fmean(hits)
    centre, spread = p + Z**2 / (2 * n), Z * math.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2))
    low, high = (max(0, centre + sign * spread) / (1 + Z**2 / n) for sign in (-1, 1))
    return f"{p:.1%} ({low:.1%} to {high:.1%})"


def main(path: Path) -> None:
    recipe = read_recipe(path)
    held_out = [s for s in read_samples(recipe.data) if s.split == "validation"]
    before, after = LocalModel.load(recipe.model), LocalModel.load(str(recipe.out))
    before.processor = after.processor  # the same image size for both
    print(f"{len(held_out)} screens, one question of each task")
    for name, model in (("before", before), ("after", after)):
        scores = score(model, held_out)
        f1 = statistics.fmean(scores.token_f1)
        error = Z * statistics.stdev(scores.token_f1) / math.sqrt(len(scores.token_f1))
        print(f"{name}: clicks {wilson(scores.hits)}, description F1 {f1:.2f} +/- {error:.2f}")
    print(f"click the centre: {wilson(scores.centre_hits)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

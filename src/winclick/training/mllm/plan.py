"""Which questions each step asks. The plan depends only on the recipe and the data, so a resumed run follows it."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

from winclick.data.samples import Screenshot
from winclick.grounding.mllm.prompts import as_plain_text, forward_prompt, reverse_prompt, write_place
from winclick.training.mllm.recipe import Recipe


@dataclass(frozen=True)
class Pack:
    """Questions that share one pass over a screenshot."""

    image: Path
    questions: list[tuple[str, str]]  # prompt and answer


def questions_about(screenshot: Screenshot, reverse_share: float, rng: Random) -> list[tuple[str, str]]:
    questions, size_wh = [], screenshot.size_wh
    for sample in screenshot.samples:
        box = sample.pixel_box
        questions.append((forward_prompt(rng.choice(sample.instructions)), write_place(box.center, size_wh)))
        if sample.description and rng.random() < reverse_share:
            prompt = reverse_prompt(box if rng.random() < 0.5 else box.center, size_wh)
            questions.append((prompt, as_plain_text(sample.description)))
    rng.shuffle(questions)
    return questions


def plan_steps(screenshots: list[Screenshot], recipe: Recipe) -> list[list[Pack]]:
    rng, size = Random(recipe.seed), recipe.questions_per_screen
    packs: list[Pack] = []
    for _ in range(recipe.epochs):
        asked = [(s.path, questions_about(s, recipe.reverse_share, rng)) for s in screenshots]
        epoch = [
            Pack(path, questions[i : i + size]) for path, questions in asked for i in range(0, len(questions), size)
        ]
        rng.shuffle(epoch)
        packs += epoch
    steps: list[list[Pack]] = []
    room = 0
    for pack in packs:  # a pack that straddles two steps is split, so that every step but the last is full
        rest = pack.questions
        while rest:
            if not room:
                steps.append([])
                room = recipe.batch_size
            steps[-1].append(Pack(pack.image, rest[:room]))
            rest, room = rest[room:], max(room - len(rest), 0)
    return steps

"""Commands that get or make model files."""

from pathlib import Path
from typing import Annotated

import typer

import winclick


def fetch(folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to put the files.")]) -> None:
    """Download the models into a folder, for a machine with no network."""
    from winclick.grounding.embedded import files

    files.fetch(folder)
    print(f"Done. To use it, set {files.FOLDER_SETTING} to this folder or a copy: {folder.resolve()}")


def train_embedded(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS", help="Real screenshots, with manifest.jsonl.")],
    work: Annotated[Path, typer.Option(metavar="DIR", help="For data and checkpoints; a rerun resumes from it.")],
    effort: Annotated[float, typer.Option(min=0.001, help="Multiplies the number of screens and steps.")] = 1.0,
) -> None:
    """Train the embedded engine's models from scratch, into DIR/weights."""
    try:
        from winclick.training.embedded.pipeline import Pipeline
    except ModuleNotFoundError as error:
        raise winclick.SetupError(f'training needs {error.name}: in the checkout, pip install ".[train]"') from None

    print(f"The weights are in {Pipeline(corpus, work, effort).run()}")

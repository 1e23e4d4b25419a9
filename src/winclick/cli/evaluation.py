"""`winclick eval`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from winclick.cli.options import (
    Engine,
    JsonOption,
    with_engine,
)

_HEADINGS = {
    "items": "Items",
    "accuracy": "Right, forced",
    "default_accuracy": "Right, by default",
    "answered": "Answered",
    "precision": "Right of answered",
}


@with_engine
def evaluate(
    engine: Engine,
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help="A JSON file in ScreenSpot's format.")],
    images: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the images are.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure click accuracy on labelled screenshots."""
    from rich.console import Console
    from rich.progress import track
    from rich.table import Table

    from winclick.benchmark.scoring import run, summarise
    from winclick.benchmark.screenspot import read_screenspot

    items, console = read_screenspot(dataset, images), Console(stderr=True)
    outcomes = run(engine.load(), items)
    shown = track(outcomes, "Locating", len(items), console=console, transient=True, disable=not console.is_terminal)
    summary = summarise(list(shown))
    if as_json:
        print(json.dumps(summary))
        return
    table = Table("Type", *_HEADINGS.values(), box=None)
    for kind, count in summary["items"].items():
        shares = [summary[measure][kind] for measure in list(_HEADINGS)[1:]]
        table.add_row(kind, str(count), *("-" if share is None else f"{share:.1%}" for share in shares))
    Console(markup=False).print(table)

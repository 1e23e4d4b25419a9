"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ImageArgument = Annotated[Path, typer.Argument(metavar="IMAGE", help="A screenshot.")]
ModelOption = Annotated[str, typer.Option("--model", help="embedded, hf:NAME, hf:FOLDER or openai:NAME.")]
FallbackOption = Annotated[str | None, typer.Option("--fallback", help="A model to ask when embedded is unsure.")]
BaseUrlOption = Annotated[str | None, typer.Option("--base-url", help="The server of an openai: model.")]
DialectOption = Annotated[str | None, typer.Option("--dialect", help="How the model writes coordinates.")]
ZoomOption = Annotated[int, typer.Option("--zoom", help="Crop around the answer and ask again, this many times.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DrawOption = Annotated[Path | None, typer.Option("--draw", metavar="OUT.png", help="Save a picture of the answer.")]

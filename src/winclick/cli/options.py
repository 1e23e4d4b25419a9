"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ImageArgument = Annotated[Path, typer.Argument(metavar="IMAGE", help="A screenshot.")]
ModelOption = Annotated[str, typer.Option("--model", help="The engine to use.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DrawOption = Annotated[Path | None, typer.Option("--draw", metavar="OUT.png", help="Save a picture of the answer.")]

"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import winclick

ImageArgument = Annotated[Path, typer.Argument(metavar="IMAGE", help="A screenshot.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DrawOption = Annotated[Path | None, typer.Option("--draw", metavar="OUT.png", help="Save a picture of the answer.")]


@dataclass(frozen=True)
class Engine:
    """The options of every command that grounds. Loading waits until the command has checked its other input."""

    model: Annotated[str, typer.Option(help="embedded, hf:NAME, hf:FOLDER or openai:NAME.")] = "embedded"
    fallback: Annotated[str | None, typer.Option(help="A model to ask when embedded is unsure.")] = None
    base_url: Annotated[str | None, typer.Option(help="The server of an openai: model.")] = None
    dialect: Annotated[str | None, typer.Option(help="How the model writes coordinates.")] = None
    zoom: Annotated[int, typer.Option(help="Crop around the answer and ask again, this many times.")] = 0

    def load(self) -> winclick.Grounder:
        return winclick.load(**asdict(self))


def with_engine(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of Engine in place of the command's first parameter."""
    shared = inspect.signature(Engine).parameters

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        command(Engine(**{name: arguments.pop(name) for name in shared}), **arguments)

    parameters = [*list(inspect.signature(command).parameters.values())[1:], *shared.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run

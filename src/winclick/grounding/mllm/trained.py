"""The note that marks a folder as written by `winclick train`."""

import json
from pathlib import Path

from winclick.errors import InputError
from winclick.storage import replacing

NOTE = "winclick.json"
FORMAT = 1


def mark_trained(folder: Path) -> None:
    """Call last: the note says that the folder is whole."""
    with replacing(folder / NOTE) as path:
        path.write_text(json.dumps({"format": FORMAT, "dialect": "winclick"}))


def trained_dialect(name: str) -> str | None:
    path = Path(name) / NOTE
    if not path.is_file():
        return None
    try:
        note = json.loads(path.read_bytes())
        version, dialect = note["format"], str(note["dialect"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}: the file is damaged") from None
    if version != FORMAT:
        raise InputError(f"{path}: format {version} needs a newer winclick")
    return dialect

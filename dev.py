"""Sets up .venv if need be, then runs a task in it.

python dev.py demo    locate something on the example screenshot
python dev.py test    run the tests; further arguments go to pytest
python dev.py lint    run ruff and mypy
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {
    "demo": (".", [["winclick", "locate", "examples/editor.png", "make the text bold", "--draw", "found.png"]]),
    "test": (".[dev]", [["pytest"]]),
    "lint": (".[dev]", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]),
}


def run(*arguments: str) -> None:
    if code := subprocess.run([PYTHON, "-m", *arguments], cwd=ROOT).returncode:
        sys.exit(code)


def install(requirement: str) -> None:
    wanted = requirement.encode() + (ROOT / "pyproject.toml").read_bytes()
    stamp = VENV / f"installed-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if not stamp.exists():
        print(f"Installing {requirement} into {VENV} ...", file=sys.stderr)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        run("pip", "install", "--quiet", "--editable", requirement)
        stamp.touch()


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("winclick needs Python 3.11 or newer")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, commands = TASKS[sys.argv[1]]
    install(requirement)
    for command in commands:
        run(*command, *sys.argv[2:])


if __name__ == "__main__":
    main()

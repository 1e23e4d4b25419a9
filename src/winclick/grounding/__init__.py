"""Engines that answer "where is it" and "what is this"."""

import threading
from functools import cache

from winclick.errors import InputError
from winclick.grounding.base import Grounder

_loading = threading.Lock()


def load(model: str = "embedded") -> Grounder:
    """The grounder that a model string names. It is loaded once per process."""
    with _loading:
        return _load(model)


@cache
def _load(model: str) -> Grounder:
    if model != "embedded":
        raise InputError(f"unknown model {model!r}; the models are: embedded")
    from winclick.grounding.embedded.grounder import EmbeddedGrounder

    return EmbeddedGrounder()

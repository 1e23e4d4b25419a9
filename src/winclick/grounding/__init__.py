"""Engines that answer "where is it" and "what is this"."""

from winclick.dependencies import extra
from winclick.errors import InputError
from winclick.grounding.base import Grounder

MAX_ZOOM = 4


def load(
    model: str = "embedded",
    *,
    fallback: str | None = None,
    base_url: str | None = None,
    dialect: str | None = None,
    zoom: int = 0,
) -> Grounder:
    """The grounder that a model string names: "embedded", "hf:NAME or FOLDER" or "openai:NAME".

    `fallback` names a language model for the embedded engine to ask when it is unsure. The other options are for
    language models. The embedded engine is loaded once per process.
    """
    from winclick.grounding.embedded.grounder import shared_grounder

    if fallback and model != "embedded":
        raise InputError(f"a fallback goes with the embedded engine, not with {model!r}")
    if model == "embedded" and not fallback:
        if base_url or dialect or zoom:
            raise InputError("a base URL, dialect or zoom needs an hf: or openai: model or fallback")
        return shared_grounder()
    language_model = _load_language_model(fallback or model, base_url, dialect, zoom)
    if not fallback:
        return language_model
    from winclick.grounding.fallback import FallbackGrounder

    return FallbackGrounder(shared_grounder(), language_model)


def _load_language_model(model: str, base_url: str | None, dialect: str | None, zoom: int) -> Grounder:
    from winclick.grounding.mllm.dialects import choose_dialect
    from winclick.grounding.mllm.grounder import MllmGrounder
    from winclick.grounding.mllm.trained import trained_dialect

    kind, _, name = model.partition(":")
    if kind not in ("hf", "openai") or not name:
        raise InputError(f"unknown model {model!r}; the models are embedded, hf:NAME, hf:FOLDER and openai:NAME")
    if not 0 <= zoom <= MAX_ZOOM:
        raise InputError(f"zoom must be from 0 to {MAX_ZOOM}, not {zoom}")
    if kind == "openai":
        with extra("openai"):
            from winclick.grounding.mllm.remote import RemoteModel
        return MllmGrounder(model, choose_dialect(name, dialect), RemoteModel(name, base_url), zoom)
    if base_url:
        raise InputError(f"a base URL goes with an openai: model, not with {model!r}")
    chosen = choose_dialect(name, dialect or trained_dialect(name))
    with extra("hf"):
        from winclick.grounding.mllm.local import LocalModel
    return MllmGrounder(model, chosen, LocalModel.load(name), zoom)

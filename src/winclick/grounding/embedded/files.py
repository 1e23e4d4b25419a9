"""Where the embedded engine's model files are."""

import hashlib
import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from winclick.dependencies import silence_telemetry
from winclick.errors import SetupError
from winclick.storage import replacing

WEIGHTS = Path(__file__).with_name("weights")
FOLDER_SETTING = "WINCLICK_MODELS"

_REPOSITORY, _REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
ENCODER, TOKENIZER = "onnx/model.onnx", "tokenizer.json"
_SHA256 = {
    ENCODER: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}


def recogniser_file() -> Path:
    """PP-OCR's recogniser, which comes inside the `rapidocr` package. Importing that would take half a second."""
    spec = find_spec("rapidocr")
    if spec is None or spec.origin is None:
        raise SetupError("the package rapidocr is missing: pip install rapidocr")
    return Path(spec.origin).parent / "models" / "PP-OCRv6_rec_small.onnx"


def encoder_file(name: str) -> Path:
    """From the folder that WINCLICK_MODELS names if it is set, otherwise from the hub's cache."""
    if folder := os.environ.get(FOLDER_SETTING):
        path = Path(folder, _REPOSITORY, name)
        if not _is_whole(path, name):
            raise SetupError(f"{path} is missing or damaged: fill {FOLDER_SETTING} with `winclick fetch {folder}`")
        return path
    return _download(name)


def fetch(folder: str | os.PathLike[str]) -> None:
    """Puts every model file that is not installed with the package into `folder`."""
    for name in _SHA256:
        target = Path(folder, _REPOSITORY, name)
        if not _is_whole(target, name):
            with replacing(target) as partial:
                shutil.copyfile(_download(name), partial)


def _download(name: str) -> Path:
    silence_telemetry()
    from huggingface_hub import hf_hub_download

    try:  # With a commit as the revision, a cached file is returned without any request.
        path = Path(hf_hub_download(_REPOSITORY, name, revision=_REVISION, token=False))
    except Exception as error:  # the client's errors share no base class
        raise SetupError(
            f"cannot download {_REPOSITORY} from the Hugging Face hub ({type(error).__name__}): on a machine with a "
            f"network run `winclick fetch FOLDER`, copy the folder here and set {FOLDER_SETTING} to it"
        ) from error
    if not _is_whole(path, name):
        raise SetupError(f"{path.resolve()} is damaged: delete it and try again (HF_HOME sets where this cache is)")
    return path


def _is_whole(path: Path, name: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == _SHA256[name]

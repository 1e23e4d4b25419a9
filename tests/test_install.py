"""What a fresh process loads, downloads and sends."""

import os
import subprocess
import sys

import pytest
from screens import EDITOR
from tiny_models import tiny_phi3v

from winclick.grounding.embedded import files

WATCHED = f"""
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "subprocess.Popen", "os.fork"):
        print("tried", event, flush=True)
        os._exit(3)
sys.addaudithook(watch)
import winclick
winclick.locate({str(EDITOR)!r}, "cancel")
print([name for name in ("torch", "onnxruntime", "openvino_telemetry") if sys.modules.get(name)])
"""


def python(*arguments, **environment):
    # OpenVINO's telemetry keeps quiet when CI is set, which would hide a leak.
    inherited = {name: value for name, value in os.environ.items() if name != "CI"}
    return subprocess.run([sys.executable, *arguments], env=inherited | environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def fetched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modèles")
    assert python("-m", "winclick", "fetch", folder).returncode == 0
    return folder


def test_after_the_first_run_there_is_no_network_no_telemetry_and_no_pytorch(fetched):
    assert python("-c", WATCHED).stdout == "[]\n"


def test_a_fetched_folder_is_all_that_an_offline_machine_needs(fetched, tmp_path):
    assert python("-c", WATCHED, WINCLICK_MODELS=str(fetched), HF_HOME=str(tmp_path)).stdout == "[]\n"


def test_with_no_network_and_no_models_the_error_says_what_to_do(tmp_path):
    done = python("-m", "winclick", "parse", EDITOR, HF_HOME=str(tmp_path), HF_HUB_OFFLINE="1")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "winclick fetch" in done.stderr


def test_a_damaged_file_is_refused_and_fetch_mends_it(tmp_path, monkeypatch):
    files.fetch(tmp_path)
    monkeypatch.setenv("WINCLICK_MODELS", str(tmp_path))
    path = files.encoder_file(files.TOKENIZER)
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(files.SetupError, match="damaged"):
        files.encoder_file(files.TOKENIZER)
    files.fetch(tmp_path)
    assert files.encoder_file(files.TOKENIZER).stat().st_size > 1000


def test_loading_a_local_language_model_touches_no_network(tmp_path):
    load = f"winclick.load('hf:' + {str(tiny_phi3v(tmp_path))!r}, dialect='winclick'); print('loaded')"
    watch = WATCHED.partition("winclick.locate")[0].replace(', "subprocess.Popen", "os.fork"', "")
    done = python("-c", watch + load)
    assert (done.stdout, done.stderr) == ("loaded\n", "")


def test_help_loads_no_model_library():
    done = python("-X", "importtime", "-m", "winclick", "--help")
    assert "locate" in done.stdout
    assert "openvino" not in done.stderr


def test_our_weights_stay_within_25_mb():
    assert 0 < sum(path.stat().st_size for path in files.WEIGHTS.iterdir()) <= 25e6

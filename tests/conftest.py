import os
from pathlib import Path

import pytest
from hypothesis import settings

from winclick.cli.app import main
from winclick.dependencies import forbid_hub_kernels, silence_telemetry

# Some tests import the libraries themselves.
silence_telemetry()
forbid_hub_kernels()

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def test_data():
    """Real screenshots, which are not ours to ship."""
    folder = os.environ.get("WINCLICK_TEST_DATA")
    if not folder:
        pytest.skip("WINCLICK_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def cli(capsys):
    """Runs the command line, and returns its exit code, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return (stopped.value.code, *capsys.readouterr())

    return run

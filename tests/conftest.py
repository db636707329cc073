import os
import shutil
import subprocess
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption(
        "--all-vectors", action="store_true", help="Give the simulator every case, not a sample."
    )
    parser.addoption("--kill-rounds", type=int, default=3, help="Of kill -9, on each database.")


def _give_up(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def _program(name):
    if shutil.which(name) is None:
        _give_up(f"{name} is not on PATH")

    def run(*arguments, stdin=b""):
        command = [name, *map(str, arguments)]
        result = subprocess.run(command, input=stdin, capture_output=True, timeout=60)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="session")
def openssl():
    return _program("openssl")


@pytest.fixture(scope="session")
def node():
    return _program("node")


@pytest.fixture(scope="session")
def vectors():
    """The folder of public test vectors, which is kept beside the checkout and not in it."""
    default = Path(__file__).resolve().parents[2] / "shared" / "vectors"
    folder = Path(os.environ.get("LUTLOCK_TEST_VECTORS", default))
    if not folder.is_dir():
        _give_up(f"No test vectors at {folder}; set LUTLOCK_TEST_VECTORS")
    return folder

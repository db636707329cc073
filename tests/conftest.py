import itertools
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests import databases


def pytest_addoption(parser):
    parser.addoption(
        "--all-vectors", action="store_true", help="Give the simulator every case, not a sample."
    )
    parser.addoption("--kill-rounds", type=int, default=3, help="Of kill -9, on each database.")
    parser.addoption("--image", type=Path, metavar="DIR", help="Build the images there, as root.")
    parser.addoption("--examples", type=int, default=5, help="That schemathesis tries on a route.")


def give_up(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def _program(name):
    if shutil.which(name) is None:
        give_up(f"{name} is not on PATH")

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
def promtool():
    return _program("promtool")


@pytest.fixture(scope="session")
def docker_compose():
    return _program("docker-compose")


@pytest.fixture(scope="session")
def systemd_analyze():
    return _program("systemd-analyze")


@pytest.fixture(scope="session")
def vectors():
    """The folder of public test vectors, which is kept beside the checkout and not in it."""
    default = Path(__file__).resolve().parents[2] / "shared" / "vectors"
    folder = Path(os.environ.get("LUTLOCK_TEST_VECTORS", default))
    if not folder.is_dir():
        give_up(f"No test vectors at {folder}; set LUTLOCK_TEST_VECTORS")
    return folder


@pytest.fixture(scope="session")
def postgres_programs():
    return databases.find_programs() or give_up("PostgreSQL's server is not installed")


@pytest.fixture(scope="session")
def postgres(postgres_programs):
    """One real server for the session, or for each of its workers."""
    with (
        databases.scratch_folder() as folder,
        databases.Postgres(postgres_programs, folder) as server,
    ):
        yield server


@pytest.fixture
def new_database(request, tmp_path):
    """Gives the URL of an empty database of the kind that it is asked for."""
    numbers = itertools.count()
    with ExitStack() as made:

        def make(kind):
            if kind == "sqlite":
                return f"sqlite:///{tmp_path}/store-{next(numbers)}.db"
            return made.enter_context(request.getfixturevalue("postgres").database())

        yield make


@pytest.fixture(params=databases.KINDS)
def database_url(request, new_database):
    """Runs the test on an empty database of each kind."""
    return new_database(request.param)

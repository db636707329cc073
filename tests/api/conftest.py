from contextlib import contextmanager

import pytest

from tests import databases
from tests.integration.processes import Server

OPTIONS = ("--device", "none", "--allow-p192")


@contextmanager
def serving(folder, *options):
    with Server(folder, *OPTIONS, *options) as server:
        server.post("/v1/keys", name="alice", usage=["ecdh", "sign", "decrypt"])
        yield server
    assert "ERROR" not in server.log


@pytest.fixture(scope="package")
def sqlite_server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("api"), "--workers", 2) as server:
        yield server


@pytest.fixture(scope="package")
def server(sqlite_server):
    return sqlite_server


@pytest.fixture(scope="package", params=databases.KINDS)
def replicas(request, tmp_path_factory):
    """Two ways into one store: the same server twice on SQLite, and two servers on PostgreSQL."""
    if request.param == "sqlite":
        yield [request.getfixturevalue("sqlite_server")] * 2
        return
    first, second = tmp_path_factory.mktemp("replica"), tmp_path_factory.mktemp("replica")
    (second / "data").symlink_to(first / "data")
    with request.getfixturevalue("postgres").database() as url:
        options = ("--database", url, "--workers", 1)
        with serving(first, *options) as one, Server(second, *OPTIONS, *options) as other:
            yield [one, other]

import io
import itertools
import os
import sys
from typing import NamedTuple

import pytest

from lutlock import Client, cli
from tests.integration.processes import Server

_numbers = itertools.count()


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("client"), "--device", "none", "--workers", 1) as server:
        yield server
    assert "ERROR" not in server.log


@pytest.fixture(autouse=True)
def environment(server, tmp_path, monkeypatch):
    """Whatever the developer has set or has running, only the test's server is reached."""
    for variable in [name for name in os.environ if name.startswith("LUTLOCK_")]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("LUTLOCK_URL", server.url)
    monkeypatch.setenv("LUTLOCK_TOKEN", server.token)
    monkeypatch.setenv("LUTLOCK_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def client():
    with Client() as client:
        yield client


@pytest.fixture
def name():
    return f"key-{next(_numbers)}"


class Ran(NamedTuple):
    status: int
    data: bytes
    error: str

    @property
    def text(self):
        assert self.status == 0, self.error
        return self.data.decode().strip()


@pytest.fixture
def run(monkeypatch, capsysbinary):
    """The command, in this process: the words of `line`, and then `arguments` as they are."""

    def run(line, *arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as end:
            cli.run([*line.split(), *arguments])
        out, error = capsysbinary.readouterr()
        if isinstance(end.value.code, str):
            return Ran(1, out, error.decode() + end.value.code)
        return Ran(end.value.code or 0, out, error.decode())

    return run

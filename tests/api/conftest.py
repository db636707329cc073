import pytest

from tests.integration.processes import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("api"), "--device", "none", "--workers", 2, "--allow-p192"
    ) as server:
        server.post("/v1/keys", name="alice", usage=["ecdh", "sign", "decrypt"])
        yield server
    assert "ERROR" not in server.log

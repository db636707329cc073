"""What is slow holds up only its own requests. These look at the order of replies, not at time."""

import json
import os
import signal
import sqlite3
from contextlib import closing, contextmanager
from select import select

import pytest

from tests.integration.processes import Server, wait_for
from tests.integration.wire import Wire, head, refuses_connections
from tests.service.peer import Peer

EXCHANGE = {"peer_public_key": Peer().public_key}
DIGEST = {"digest": "ab" * 64}
FULL_BATCHES = {
    "sign": {"op": "sign", "key": "wide", **DIGEST},
    "create_key": {"op": "create_key", "curve": "P-521"},
    "absent": {"op": "sign", "key": "absent", **DIGEST},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("stalls"), "--workers", 1, "--device", "sim") as server:
        server.post("/v1/keys", name="alice")
        yield server


@contextmanager
def held_up(server, backend):
    """An exchange that is still unanswered when the block ends."""
    body = json.dumps({**EXCHANGE, "backend": backend}).encode()
    wire = Wire(server, head(server, "/v1/keys/alice/ecdh", len(body)) + body)
    yield wire
    assert not select([wire.socket], [], [], 0)[0]


def test_a_slow_disk_holds_up_no_probe_or_read(server):
    with closing(sqlite3.connect(server.data / "lutlock.db")) as store:
        store.execute("BEGIN IMMEDIATE")
        with held_up(server, "software") as wire:
            for path in ("/healthz", "/v1/keys/alice", "/metrics", "/healthz"):
                assert server.http.get(path).is_success
    with wire:
        assert wire.reply()[0] == 200


def test_a_slow_device_holds_up_no_probe_or_work_in_software(server):
    [simulator] = server.children(workers=False)
    os.kill(simulator, signal.SIGSTOP)
    try:
        with held_up(server, "device") as wire:
            wait_for(lambda: server.get("/v1/status")["devices"][0]["queued"])
            assert server.http.get("/healthz").is_success
            first = server.post("/v1/keys/alice/ecdh", **EXCHANGE, backend="software")
    finally:
        os.kill(simulator, signal.SIGCONT)
    with wire:
        assert wire.reply()[1]["audit_seq"] > first["audit_seq"]


@pytest.fixture(scope="module")
def deviceless(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("batches"), "--workers", 1, "--device", "none") as server:
        server.post("/v1/keys", name="wide", curve="P-521", usage=["ecdh", "sign"])
        yield server


@pytest.mark.parametrize("operation", FULL_BATCHES.values(), ids=FULL_BATCHES)
def test_a_full_batch_holds_up_no_probe_or_signature(deviceless, operation):
    server, body = deviceless, json.dumps({"operations": [operation] * 1000}).encode()
    with Wire(server, head(server, "/v1/batch", len(body)) + body) as wire:
        for _ in range(2):  # The first might come before the batch has begun.
            assert server.http.get("/healthz").is_success
        single = server.post("/v1/keys/wide/sign", **DIGEST)
        first = wire.reply()[1]["results"][0]
    assert ("error" in first) == (operation is FULL_BATCHES["absent"])
    assert single["audit_seq"] < first.get("error", first)["audit_seq"]


def test_while_no_worker_can_start_connections_are_refused(tmp_path):
    path = {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])}
    with Server(tmp_path, "--workers", 1, "--device", "none", env=path) as server:
        (broken := tmp_path / "uvloop.py").write_text("raise ImportError")
        server.http.close()
        os.kill(*server.children(workers=True), signal.SIGKILL)
        wait_for(lambda: refuses_connections(server))
        assert "ended with status 1" in server.log
        broken.unlink()
        wait_for(lambda: not refuses_connections(server))
        with server.client() as http:
            assert http.post("/v1/keys").status_code == 201

"""Two workers and the real RTL. Whatever befalls the device, every request is answered rightly."""

import json
import os
import random
import signal

import pytest

from lutlock_driver.curves import SECP256K1
from tests.integration.board import Board, Cable
from tests.integration.load import Load
from tests.integration.processes import PROFILE, SIMULATOR, Server, lutlock, wait_for
from tests.service.peer import Peer
from tests.service.test_software import LAMBDA

N = SECP256K1.n
PINNED = {"peer_public_key": Peer().public_key, "backend": "device"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("dev"), "--workers", 2) as server:
        yield server


def survives(server, fail, mend):
    with Load(server) as load:
        wait_for(lambda: load.is_served_by("simulator"))
        assert server.get("/v1/status")["devices"][0]["profile"] == PROFILE
        fail()
        wait_for(lambda: load.is_served_by("software"))
        refused = server.http.post("/v1/ecdh", json=PINNED)
        assert (refused.status_code, refused.json()["code"]) == (503, "device_unavailable")
        assert server.get("/v1/status")["devices"][0]["state"] == "out_of_service"
        assert server.get("/readyz") == {"status": "ok"}
        mend()
        mended = len(load.replies)
        wait_for(lambda: any(each["backend"] == "simulator" for each in load.replies[mended:]), 5)
        wait_for(lambda: load.is_served_by("simulator"))

    records = server.records()
    changes = [record["action"] for record in records if record["action"].startswith("device_")]
    assert changes[-3:] == ["device_up", "device_down", "device_up"]
    for reply in load.replies:
        assert records[reply["audit_seq"] - 1]["backend"] == reply["backend"]


def test_two_new_keys_agree_on_the_simulator(server):
    alice, bob = (server.post("/v1/keys", name=name) for name in ("alice", "bob"))
    ours = server.post("/v1/keys/alice/ecdh", peer_public_key=bob["public_key"])
    theirs = server.post("/v1/keys/bob/ecdh", peer_public_key=alice["public_key"])
    assert ours["shared_secret"] == theirs["shared_secret"]
    assert {reply["backend"] for reply in (alice, bob, ours, theirs)} == {"simulator"}
    assert server.get("/v1/status")["devices"][0]["profile"] == PROFILE


@pytest.mark.parametrize(("pin", "backend"), [("device", "simulator"), ("software", "software")])
def test_each_backend_agrees_with_the_paper(server, vectors, pin, backend):
    case = json.loads((vectors / "li-2023-secp256k1.json").read_text())["ecdh"]
    for us, them in (("alice", "bob"), ("bob", "alice")):
        key = server.post("/v1/keys/import", private_key=case[f"{us}_private"], backend=pin)
        path = f"/v1/keys/{key['id']}/ecdh"
        reply = server.post(path, peer_public_key=case[f"{them}_public"], backend=pin)
        assert key["public_key"] == case[f"{us}_public"]
        assert (reply["shared_secret"], reply["backend"]) == (case["shared_point"][2:66], backend)


@pytest.mark.parametrize(("pin", "backend"), [("device", "simulator"), ("software", "software")])
def test_each_backend_agrees_with_openssl(server, pin, backend):
    seeded = random.Random(2023)
    scalars = [1, 2, N - 1, N - 2, LAMBDA, 153, *(seeded.randrange(1, N) for _ in range(10))]
    peers = [Peer(1), Peer(N - 1), Peer(seeded.randrange(1, N))]
    operations, expected = [], []
    for ours in map(Peer, scalars):
        key = server.post("/v1/keys/import", private_key=ours.private_key, backend=pin)
        assert (key["public_key"], key["backend"]) == (ours.public_key, backend)
        for peer in peers:
            operation = {"op": "ecdh", "key": key["id"], "peer_public_key": peer.compressed}
            operations.append(operation | {"backend": pin})
            expected.append((peer.secret_with(ours.public_key), backend))
    results = server.post("/v1/batch", operations=operations)["results"]
    assert [(result["shared_secret"], result["backend"]) for result in results] == expected
    assert any(secret.startswith("00") for secret, _ in expected)


def test_the_servers_own_simulator_is_started_again(server):
    with Load(server) as load:
        wait_for(lambda: load.is_served_by("simulator"))
        [simulator] = server.children(workers=False)
        os.kill(simulator, signal.SIGKILL)
        wait_for(lambda: any(reply["backend"] == "software" for reply in load.replies))
        wait_for(lambda: load.is_served_by("simulator"))


@pytest.mark.parametrize("bus", ["uart", "pcie"])
def test_a_device_that_is_killed_or_frozen(tmp_path, bus):
    with (
        Board(tmp_path / "tty", bus=bus) as board,
        Server(tmp_path, "--workers", 2, "--device", board.url) as server,
    ):
        survives(server, board.unplug, board.plug_in)
        send = board.process.send_signal
        survives(server, lambda: send(signal.SIGSTOP), lambda: send(signal.SIGCONT))
    assert lutlock("audit", "verify", "--data-dir", server.data).returncode == 0


@pytest.mark.parametrize("bus", ["uart", "pcie"])
def test_a_device_that_is_garbled_either_way(tmp_path, bus):
    with (
        Board(tmp_path / "tty", bus=bus) as board,
        Cable(board.link) as cable,
        Server(tmp_path, "--workers", 2, "--device", cable.url) as server,
    ):
        survives(server, lambda: cable.noisy.add("replies"), cable.noisy.clear)
        survives(server, lambda: cable.noisy.add("requests"), cable.noisy.clear)


def test_outside_dev_a_simulator_gets_no_key_unless_allowed(tmp_path):
    options = ("--workers", 1, "--device", SIMULATOR)
    with Server(tmp_path, *options):
        pass
    with Server(tmp_path, *options, dev=False) as server:
        assert server.post("/v1/keys")["backend"] == "software"
        assert server.http.post("/v1/ecdh", json=PINNED).status_code == 503
        assert server.get("/v1/status")["devices"][0]["state"] == "not_allowed"
    with Server(tmp_path, *options, "--allow-simulator", dev=False) as server:
        assert server.post("/v1/keys")["backend"] == "simulator"

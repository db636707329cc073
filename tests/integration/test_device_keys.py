"""Device keys through HTTP and the commands, with the real RTL as a board on either bus."""

import hashlib
import shutil
import signal

import ecies
import pytest

from lutlock_fpga import root_store
from lutlock_service.data_directory import DataDirectory
from lutlock_service.store import database
from lutlock_service.unsealing import Seal
from tests.api.checks import EVERY_USAGE, assert_refused
from tests.docs import pages
from tests.docs.test_pages import ROOT, run
from tests.integration import traces
from tests.integration.board import Board, Cable
from tests.integration.load import Load, assert_keys_work
from tests.integration.processes import Server, lutlock, wait_for
from tests.integration.test_recovery import succeeds
from tests.service.peer import Peer

ONE_WORKER = ("--workers", 1)
DEVICE = {"protection": "device", "usage": EVERY_USAGE}
DIGEST = hashlib.sha256(b"hello").hexdigest()
EXCHANGE = {"peer_public_key": Peer().public_key}

on_either_bus = pytest.mark.parametrize("bus", ["uart", "pcie"])


def status(server, place=0):
    return server.get("/v1/status")["devices"][place]


def use_every_way(server, key):
    path, signing = f"/v1/keys/{key['id']}", {"digest": DIGEST}
    assert_keys_work(server, [key])
    secret = ecies.encrypt(key["public_key"], b"\1").hex()
    opened = server.post(f"{path}/decrypt", scheme="eciespy", ciphertext=secret)
    assert (opened["plaintext"], opened["backend"]) == ("01", "simulator")
    schnorr = signing | {"scheme": "schnorr"}
    every_terms = [signing, schnorr, schnorr | {"taproot": True}, schnorr | {"taproot": DIGEST}]
    batch = [{"op": "sign", "key": key["id"], **terms} for terms in every_terms]
    replies = server.post("/v1/batch", operations=batch)["results"]
    for terms, reply in zip(every_terms, replies, strict=True):
        assert server.record(reply["audit_seq"])["backend"] == "simulator"
        theirs = {"public_key": key["public_key"], "signature": reply["signature"]}
        assert server.post("/v1/verify", **theirs, **terms)["valid"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("dev"), *ONE_WORKER) as server:
        yield server
    assert "ERROR" not in server.log


def test_each_way_in_gives_a_key_that_works_and_shows_its_origin(server):
    made = server.post("/v1/batch", operations=[{"op": "create_key", **DEVICE}])["results"][0]
    imported = server.post("/v1/keys/import", private_key=Peer().private_key, **DEVICE)
    host = server.post("/v1/keys", usage=EVERY_USAGE, exportable=True)
    moved, again = (server.post(f"/v1/keys/{host['id']}/move") for _ in range(2))
    assert again == moved | {"audit_seq": moved["audit_seq"] + 1}
    assert (host["device"], moved["public_key"]) == (None, host["public_key"])
    identity = root_store.identity((server.data / "root.key").read_bytes()).hex()
    for key, origin in ((made, "simulator"), (imported, "imported"), (moved, "generated")):
        stored = server.get(f"/v1/keys/{key['id']}")
        shown = [stored[field] for field in ("protection", "origin", "exportable", "device")]
        assert shown == ["device", origin, False, identity]
        use_every_way(server, key)

        path = f"/v1/keys/{key['id']}"
        export = server.http.post(f"{path}/export", json={"recipient_public_key": "00"})
        assert_refused(server, export, 403, "not_exportable", "never leaves")
        pinned = server.http.post(f"{path}/ecdh", json=EXCHANGE | {"backend": "software"})
        assert_refused(server, pinned, 400, "unsupported_backend", "never in software")


def test_the_manuals_first_steps_work(server, tmp_path):
    marked = (ROOT / "docs/devices.md").read_text()
    [steps, *_] = pages.blocks(marked.replace("<!-- not run: needs the simulated device -->", ""))
    ran = run(pages.script([steps]), tmp_path, server)
    assert ran.returncode == 0, ran.stdout
    assert {server.get(f"/v1/keys/{n}")["protection"] for n in ("vault", "older")} == {"device"}


def test_a_signature_does_not_depend_on_where_its_key_is(server):
    scalar = {"private_key": Peer().private_key, "usage": ["sign"]}
    host, held = (
        server.post("/v1/keys/import", **scalar, protection=p) for p in ("host", "device")
    )
    for digest in ("00" * 32, "ff" * 32, "ab" * 28, "cd" * 48, "ff" * 64):
        replies = [
            server.post(f"/v1/keys/{key['id']}/sign", digest=digest, backend=pin)
            for key, pin in ((host, "software"), (host, None), (held, None))
        ]
        assert [reply["backend"] for reply in replies] == ["software", "simulator", "simulator"]
        assert len({(reply["signature"], reply["recovery_id"]) for reply in replies}) == 1

    longest, too_long = ({"scheme": "schnorr", "message": "00" * size} for size in (128, 129))
    assert server.post(f"/v1/keys/{held['id']}/sign", **longest)["backend"] == "simulator"
    assert server.post(f"/v1/keys/{host['id']}/sign", **too_long)["backend"] == "software"
    for key, pin in ((held, None), (host, "device")):
        response = server.http.post(f"/v1/keys/{key['id']}/sign", json=too_long | {"backend": pin})
        assert_refused(server, response, 400, "invalid_request", "at most 128 bytes")


def test_a_known_key_is_not_on_the_line_on_the_disk_or_in_memory(tmp_path):
    known = Peer()
    scalar, env = bytes.fromhex(known.private_key), traces.readable_memory(tmp_path / "site")
    with (
        Board(tmp_path / "tty", "--state", tmp_path / "board") as board,
        Cable(board.link) as cable,
    ):
        with Server(tmp_path, *ONE_WORKER, "--device", cable.url) as server:
            key = server.post("/v1/keys/import", private_key=known.private_key, **DEVICE)
            disk = b"".join(file.read_bytes() for file in server.data.iterdir())
        directory = DataDirectory.at(server.data)
        with database.transaction(directory.database, writable=False) as connection:
            master = directory.unseal(Seal.read(connection))
        with Server(tmp_path, *ONE_WORKER, "--device", cable.url, env=env) as server:
            use_every_way(server, key)
            for pid in (server.process.pid, *server.children(workers=True)):
                assert traces.is_in_memory(master.store_keys().wrapping, pid)
                assert not traces.is_in_memory(scalar, pid)

    line = b"".join(cable.heard.values())
    disk += directory.database.read_bytes()
    assert traces.is_in(bytes.fromhex(key["device"]), line)
    assert traces.is_in(bytes.fromhex(key["public_key"]), disk)
    for secret in (scalar, master.device_credentials().unlock_secret):
        assert not any(traces.is_in(secret, place) for place in (line, disk, server.log.encode()))


@on_either_bus
def test_without_its_device_a_key_is_refused_until_that_is_back(tmp_path, bus):
    with Board(tmp_path / "port", "--state", tmp_path / "board", bus=bus) as board:
        options = (*ONE_WORKER, "--device", board.url)
        with Server(tmp_path, *options) as server:
            held, host = server.post("/v1/keys", **DEVICE), server.post("/v1/keys")
            board.unplug()
            for path, body in (
                (f"/v1/keys/{held['id']}/ecdh", EXCHANGE),
                (f"/v1/keys/{held['id']}/sign", {"digest": DIGEST}),
                (f"/v1/keys/{host['id']}/move", {}),
                ("/v1/keys", DEVICE),
            ):
                response = server.http.post(path, json=body)
                assert_refused(server, response, 503, "device_unavailable", "is in service")
                assert response.headers["retry-after"] == "1"
            reply = server.post(f"/v1/keys/{host['id']}/ecdh", **EXCHANGE)
            assert server.record(reply["audit_seq"])["backend"] == "software"
            board.plug_in()
            wait_for(lambda: status(server)["takes_device_keys"])
            assert_keys_work(server, [held])

            admin = {"LUTLOCK_URL": server.url, "LUTLOCK_TOKEN": server.token}
            assert "Zeroised" in succeeds("device", "zeroise", board.url, env=admin)
            wait_for(lambda: "zeroised" in status(server)["reason"])
            [record] = server.get("/v1/audit", action="zeroise_device")["records"]
            assert (record["outcome"], str(board.link) in record["detail"]) == ("ok", True)
        board.unplug()
        board.plug_in()
        with Server(tmp_path, *options) as server:
            use_every_way(server, held)
        succeeds("device", "zeroise", board.url)
        assert "has been zeroised" in lutlock("device", "test", board.url).stderr


def test_losing_one_of_two_devices_under_load_costs_no_request(tmp_path):
    state = ("--state", tmp_path / "board")
    with (
        Board(tmp_path / "uart", *state) as uart,
        Board(tmp_path / "pcie", *state, bus="pcie") as pcie,
        Server(
            tmp_path, "--protection", "device-only", "--device", uart.url, "--device", pcie.url
        ) as server,
        Load(server) as load,
    ):

        def serves_on(place):
            done = status(server, place)["counters"]["completed"]
            wait_for(lambda: status(server, place)["counters"]["completed"] > done + 20, 60)

        serves_on(0)
        uart.unplug()
        serves_on(1)
        uart.plug_in()
        serves_on(0)
        pcie.process.send_signal(signal.SIGSTOP)
        wait_for(lambda: status(server, 1)["state"] == "out_of_service")
        serves_on(0)
        assert status(server, 1)["counters"]["failed"] > 0
    assert {reply["backend"] for reply in load.replies} == {"simulator"}
    assert {reply["protection"] for reply in load.replies if "id" in reply} == {"device"}


def test_a_backup_its_unseal_key_and_the_devices_shares_are_enough(tmp_path, new_database):
    old, new, safe = (tmp_path / name for name in ("old", "new", "safe"))
    sharing = ("--shares", 3, "--threshold", 2, "--share-dir", safe)
    identity = succeeds("device", "provision", "--state", old / "board", *sharing).split()[1]
    with (
        Board(old / "tty", "--state", old / "board") as board,
        Server(old, *ONE_WORKER, "--protection", "device", "--device", board.url) as server,
    ):
        made = [server.post("/v1/keys", protection="host") for _ in range(2)]
        server.post(f"/v1/keys/{made[0]['id']}/move")
        made.append(server.post("/v1/keys/import", private_key=Peer().private_key))
        with Load(server) as load:
            wait_for(lambda: len(load.replies) > 20)
            before = made + [reply for reply in load.replies if "id" in reply]
            succeeds("backup", safe / "backup", "--data-dir", server.data)
    made += [reply for reply in load.replies if "id" in reply]
    shutil.move(server.data / "unseal.key", safe)
    shutil.rmtree(old)

    store = ("--database", new_database("postgres"), "--unseal-key", safe / "unseal.key")
    succeeds("restore", safe / "backup", "--data-dir", new / "data", *store)
    shares = ("--share", safe / "share-3.txt", "--share", safe / "share-1.txt")
    succeeds("device", "provision", "--state", new / "board", *shares, "--identity", identity)
    with Board(new / "card", "--state", new / "board", bus="pcie") as board:
        succeeds("device", "enrol", board.url, "--identity", identity, *store)
        options = (*ONE_WORKER, *store, "--allow-simulator", "--device", board.url)
        with Server(new, *options, dev=False) as restored:
            kept = {key["id"]: key for key in restored.pages("/v1/keys", "keys")}
            assert kept.keys() >= {key["id"] for key in before}
            assert [key["protection"] for key in kept.values()].count("host") == 1
            assert_keys_work(restored, [key for key in made if key["id"] in kept])
    succeeds("audit", "verify", *store)

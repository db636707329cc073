"""While its store cannot be written, a server refuses promptly, and then recovers by itself."""

import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest

from tests import databases
from tests.conftest import give_up
from tests.integration.load import assert_keys_work
from tests.integration.processes import Server, lutlock, wait_for
from tests.service.peer import Peer

OPTIONS = ("--device", "none", "--workers", 1)
EXCHANGE = {"peer_public_key": Peer().public_key}
WRITES = [("POST", "/v1/keys/alice/ecdh", EXCHANGE), ("POST", "/v1/keys", {})]
READS = [
    ("GET", "/v1/keys", None),
    ("POST", "/v1/batch", {"operations": [{"op": "ecdh", "key": "bob", **EXCHANGE}] * 100}),
]


def assert_all_refused(server, requests):
    def attempt(request):
        method, path, body = request
        started = time.monotonic()
        response = server.http.request(method, path, json=body)
        assert time.monotonic() - started < 5
        assert response.status_code == 503, response.text
        assert response.json()["code"] in ("audit_unavailable", "store_unavailable")

    with ThreadPoolExecutor(len(requests)) as pool:
        list(pool.map(attempt, requests))
    assert server.http.get("/readyz").status_code == 503
    assert server.http.get("/healthz").status_code == 200


def assert_recovers(server, keys, *store):
    # A connection from before may cost one more request its answer.
    wait_for(lambda: server.http.post("/v1/keys/bob/ecdh", json=EXCHANGE).is_success)
    assert server.http.get("/readyz").status_code == 200
    assert_keys_work(server, keys)
    wait_for(lambda: server.get("/v1/audit", action="audit_interrupted")["records"])
    checked = lutlock("audit", "verify", "--data-dir", server.data, *store)
    assert checked.returncode == 0, checked.stderr


def warm(server):
    """One key that the worker has cached, and one that it has not."""
    keys = [server.post("/v1/keys", name=name) for name in ("alice", "bob")]
    server.post("/v1/keys/alice/ecdh", **EXCHANGE)
    return keys


def test_a_database_that_hangs_and_then_is_lost(tmp_path, postgres):
    with postgres.database() as url, Server(tmp_path, *OPTIONS, "--database", url) as server:
        keys = warm(server)
        with postgres.hung():
            assert_all_refused(server, WRITES + READS)
        wait_for(lambda: server.http.get("/readyz").status_code == 200)
        postgres.stop()
        try:
            assert_all_refused(server, WRITES + READS)
        finally:
            postgres.start()
        assert_recovers(server, keys, "--database", url)


def test_a_connection_that_never_answers_is_replaced(tmp_path, postgres):
    """As after a failover: the database is there, but not at the other end of the connection."""
    with postgres.database() as url, Server(tmp_path, *OPTIONS, "--database", url) as server:
        keys = warm(server)
        with postgres.hung(only_connections_to=url):
            assert_all_refused(server, WRITES)
            assert_recovers(server, keys, "--database", url)


@contextmanager
def small_disk(folder):
    folder.mkdir()
    owner = folder.parent.stat()
    options = f"size=48m,mode=700,uid={owner.st_uid},gid={owner.st_gid}"
    if subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]).returncode:
        give_up("Filling a disk needs the right to mount a small one")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("kind", databases.KINDS)
def test_a_full_disk(tmp_path, kind, request):
    with ExitStack() as stack:
        folder = stack.enter_context(databases.scratch_folder())
        disk, postgres = stack.enter_context(small_disk(folder / "disk")), None
        url = f"sqlite:///{disk}/lutlock.db"
        if kind == "postgres":
            programs = request.getfixturevalue("postgres_programs")
            postgres = stack.enter_context(databases.Postgres(programs, folder, disk / "data"))
            url = postgres.url()
        server = stack.enter_context(Server(tmp_path, *OPTIONS, "--database", url))
        keys = warm(server)

        with suppress(OSError), (disk / "filler").open("wb") as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(disk).free)
        many = {"operations": [{"op": "create_key"}] * 100}
        for _ in range(50):  # The database has some room of its own left.
            if not (response := server.http.post("/v1/batch", json=many)).is_success:
                break
            keys += response.json()["results"]
        assert (response.status_code, response.json()["code"]) == (503, "audit_unavailable")
        started = time.monotonic()
        assert server.http.post("/v1/batch", json=many).status_code == 503
        assert time.monotonic() - started < 5

        (disk / "filler").unlink()
        if postgres:  # It may have given up, which is its way with a full disk.
            postgres.stop()
            postgres.start()
        assert_recovers(server, keys, "--database", url)
        assert len(server.pages("/v1/keys", "keys")) == len(keys)

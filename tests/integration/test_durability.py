import json
import os
import random
import signal
import sqlite3
import time
from contextlib import closing

from tests.integration.load import Load, assert_keys_work
from tests.integration.processes import Server, is_running, lutlock, wait_for
from tests.service.peer import Peer

OPTIONS = ("--device", "none", "--workers", 2)


def test_kill_9_under_load_loses_nothing_that_was_acknowledged(tmp_path, database_url, request):
    seeded, replies = random.Random(9), []
    options = ("--device", "none", "--database", database_url, "--workers")
    for number in range(request.config.getoption("--kill-rounds")):
        workers, enough = seeded.choice([1, 1, 2]), seeded.randrange(10, 150)
        with (
            Server(tmp_path, *options, workers) as server,
            Load(server, until_it_dies=True) as load,
        ):
            victims = [*server.children(workers=True) * seeded.randrange(2), server.process.pid]
            wait_for(lambda load=load, enough=enough: len(load.replies) > enough)
            for pid in victims:
                os.kill(pid, signal.SIGKILL)
        replies += load.replies
        if database_url.startswith("postgres") and number % 10 == 1:
            postgres = request.getfixturevalue("postgres")
            postgres.stop()
            postgres.start()

    with Server(tmp_path, *options, 1) as server:
        records = server.records()
        assert len({reply["audit_seq"] for reply in replies}) == len(replies)
        for reply in replies:
            record = records[reply["audit_seq"] - 1]
            assert (record["key_id"], record["outcome"]) == (reply["key_id"], "ok")
        assert_keys_work(server, [reply for reply in replies if "id" in reply])
    checked = lutlock("audit", "verify", "--data-dir", server.data, "--database", database_url)
    assert checked.returncode == 0, checked.stderr


def test_nothing_is_released_while_the_log_cannot_be_written(tmp_path):
    with Server(tmp_path, *OPTIONS) as server:
        exchange = {"peer_public_key": Peer().public_key}
        server.post("/v1/keys", name="alice")
        with closing(sqlite3.connect(server.data / "lutlock.db", isolation_level=None)) as intruder:
            intruder.execute("BEGIN IMMEDIATE")
            for _ in range(2):
                started = time.monotonic()
                refused = server.http.post("/v1/keys/alice/ecdh", json=exchange)
                assert (refused.status_code, refused.json()["code"]) == (503, "audit_unavailable")
                assert time.monotonic() - started < 5
            assert server.http.get("/readyz").status_code == 503
            assert server.http.get("/healthz").status_code == 200
        wait_for(lambda: server.http.get("/readyz").status_code == 200)
        reply = server.post("/v1/keys/alice/ecdh", **exchange)
        assert server.record(reply["audit_seq"] - 1)["action"] == "audit_interrupted"


def test_audit_verify_names_the_record_and_takes_a_saved_head(tmp_path):
    with Server(tmp_path, *OPTIONS) as server:
        seq = [server.post("/v1/keys")["audit_seq"] for _ in range(5)][2]
        head, saved = server.get("/v1/audit/head"), tmp_path / "head.json"
        saved.write_text(json.dumps(head), "utf-16")  # As PowerShell redirects it.
        by_directory = ("audit", "verify", "--data-dir", server.data)
        by_url = ("audit", "verify", "--database", f"sqlite:///{server.data}/lutlock.db")
        assert head["public_key"] in lutlock(*by_directory).stdout
    assert "read from the store itself" in lutlock(*by_url).stdout
    assert lutlock(*by_url, "--head", saved).returncode == 0
    saved.write_text(json.dumps(head | {"seq": 1}))
    assert "saved head" in lutlock(*by_url, "--head", saved).stderr
    saved.write_text('{"code": "unauthenticated"}')
    assert "is not a saved reply" in lutlock(*by_url, "--head", saved).stderr

    with closing(sqlite3.connect(server.data / "lutlock.db")) as intruder, intruder:
        intruder.execute("UPDATE audit SET principal = 'nobody' WHERE seq = ?", [seq])
    for command in (by_directory, by_url):
        result = lutlock(*command)
        assert (result.returncode, f"Record {seq} was edited" in result.stderr) == (1, True)


def test_no_child_outlives_the_server(tmp_path):
    with Server(tmp_path, "--workers", 2) as server:
        children = server.children(workers=True) + server.children(workers=False)
        assert len(children) == 3
        server.process.kill()
        wait_for(lambda: not any(map(is_running, children)))


def test_dead_workers_are_replaced_and_connections_wait_for_them(tmp_path):
    with Server(tmp_path, *OPTIONS) as server:
        key, workers = server.post("/v1/keys", name="alice"), server.children(workers=True)
        for pid in workers:
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda: not any(map(is_running, workers)))
        with server.client() as http:
            assert http.get("/v1/keys/alice").json()["id"] == key["id"]
        wait_for(lambda: len(server.children(workers=True)) == 2)


def test_a_terminal_cannot_suspend_a_replacement(tmp_path):
    """With `stty tostop`, it sends SIGTTOU to a process in the background that writes to it."""
    with Server(tmp_path, "--device", "none", "--workers", 1) as server:
        [first] = server.children(workers=True)
        os.kill(first, signal.SIGKILL)
        wait_for(lambda: not is_running(first))
        with server.client() as http:
            http.get("/healthz").raise_for_status()
            [replacement] = server.children(workers=True)
            os.kill(replacement, signal.SIGTTOU)
            http.get("/healthz", timeout=5).raise_for_status()


def test_a_stop_under_load_is_clean(tmp_path):
    with Server(tmp_path, "--workers", 2) as server, Load(server, until_it_dies=True) as load:
        wait_for(lambda: load.is_served_by("simulator"))
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0
    assert all(" INFO " in line for line in server.log.splitlines()), server.log
    with closing(sqlite3.connect(server.data / "lutlock.db")) as store:
        assert store.execute("SELECT action FROM audit ORDER BY seq DESC").fetchone() == ("stop",)

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from lutlock_service import shares
from tests.api.walk import ROLES, steps
from tests.integration.load import assert_keys_work
from tests.integration.processes import ENVIRONMENT, LUTLOCK, Server, lutlock, wait_for
from tests.integration.wire import Wire, head


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """A server on a store that opens with 2 of 3 shares, and those shares."""
    folder = tmp_path_factory.mktemp("shares")
    made = lutlock("init", "--data-dir", folder / "data", "--shares", 3, "--threshold", 2)
    assert not (folder / "data" / "unseal.key").exists()
    with Server(folder, "--workers", 2, dev=False) as server:
        assert server.http.get("/readyz").json()["code"] == "sealed"
        yield server, re.findall(r"Share \d of 3: (.*)", made.stdout)
    assert not any(share[-40:] in server.log for share in made.stdout.split("\n\n")[:3])


def answers(server, path="/readyz"):
    """Over enough connections to reach each worker."""
    return {server.http.get(path, headers={"Connection": "close"}).status_code for _ in range(20)}


def test_holders_unseal_one_at_a_time_and_a_stranger_spoils_nothing(host, tmp_path):
    server, held = host
    env = {"LUTLOCK_URL": server.url}
    first = lutlock("unseal", env=env, typed="\n".join(held[0].upper().split(" ", 12)))
    assert (first.returncode, first.stdout) == (3, "Still sealed, with 1 of 2 shares.\n")
    for wrong in (shares.split(bytes(32), threshold=2, count=3)[1], "", held[1][:-20]):
        refused = server.http.post("/unseal", json={"material": wrong})
        assert (refused.status_code, refused.json()["code"]) == (400, "wrong_unseal_material")
    assert server.post("/unseal", material=held[0])["entered"] == 1
    (tmp_path / "share.txt").write_text(f"Share 3 of 3:\n{held[2]}\n", "utf-16")
    assert lutlock("unseal", tmp_path / "share.txt", env=env).stdout == "Unsealed.\n"
    assert answers(server, "/v1/keys") == {200}
    wait_for(lambda: server.get("/v1/audit", action="unseal")["records"])


def test_sealed_every_route_refuses_on_every_worker(host):
    server, held = host
    server.post("/unseal", material="\n".join(held))
    key, walk = server.post("/v1/keys"), list(steps(server))
    assert answers(server, "/v1/keys") == {200}
    env = {"LUTLOCK_URL": server.url, "LUTLOCK_TOKEN": server.token}
    assert lutlock("seal", env=env).returncode == 0

    assert answers(server, "/v1/keys") == answers(server) == {503}
    assert answers(server, "/healthz") == {200}
    for step in walk:
        for token in (server.token, None) * (None not in ROLES[step.action]):
            response = step.take(server, token)
            assert (response.status_code, response.json()["code"]) == (503, "sealed"), step.action
    assert server.get("/unseal") == {"state": "sealed", "threshold": 2, "shares": 3, "entered": 0}
    server.post("/unseal", material="\n".join(held[1:]))
    assert_keys_work(server, [key])


def test_a_request_that_a_seal_overtakes_is_refused(host):
    server, held = host
    server.post("/unseal", material="\n".join(held))
    path = f"/v1/keys/{server.post('/v1/keys')['id']}/disable"
    with Wire(server, head(server, path, 2, "Expect: 100-continue")) as wire:
        assert wire.socket.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        server.post("/v1/seal")
        assert answers(server, "/v1/keys") == {503}
        wire.socket.sendall(b"{}")
        assert wire.refusal() == (503, "sealed")
    server.post("/unseal", material="\n".join(held))


def test_a_terminal_shows_no_share_and_asks_again_after_a_mistake(host):
    server, held = host
    server.post("/unseal", material="\n".join(held))
    server.post("/v1/seal")
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    screen = ""

    def expect(text):
        nonlocal screen
        start = len(screen)
        while text not in screen[start:]:
            assert select.select([ours], [], [], 30)[0], screen
            screen += os.read(ours, 4096).decode()

    with subprocess.Popen(
        [LUTLOCK, "unseal", "--url", server.url], env=ENVIRONMENT, **streams
    ) as run:
        try:
            for prompt, share in [(1, held[0] + " acid"), (1, held[0]), (2, held[1])]:
                expect(f"Share {prompt} of 2 (not shown): ")
                os.write(ours, share.replace(" ", "\n", 9).encode() + b"\n")
            expect("Unsealed.")
        finally:
            run.kill()
    assert "this has 34" in screen
    assert not any(share[-30:] in screen for share in held)


def test_no_process_can_dump_core(host):
    server, _ = host
    wait_for(lambda: len(server.children(workers=True)) == 2)
    for pid in (server.process.pid, *server.children(workers=True)):
        assert re.search(r"core file size +0 +0 ", Path(f"/proc/{pid}/limits").read_text())
        assert int(Path(f"/proc/{pid}/coredump_filter").read_text(), 16) == 0

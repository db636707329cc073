"""The compose files as Compose reads them, and their services' own commands, run together."""

import io
import json
import os
import re
import shlex
import signal
import socket
import ssl
import subprocess
import tarfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from tests.databases import query
from tests.integration.containers import CHECKOUT, Buildah, Host
from tests.integration.processes import LUTLOCK, wait_for
from tests.service.peer import Peer

OVERRIDES = {"service": [], "simulator": ["deploy/compose.simulator.yml"]}


@pytest.fixture
def services(docker_compose):
    def read(*overrides):
        files = [f"--file={CHECKOUT / name}" for name in ("docker-compose.yml", *overrides)]
        return json.loads(docker_compose(*files, "config", "--format=json"))["services"]

    return read


class Stack:
    """Stands for the engine. The database is the tests' own, and is reached by its socket."""

    def __init__(self, services, place, folder, socket_folder):
        self._services, self.place, self._log = services, place, folder / "log"
        self._volumes = {"secrets": folder / "secrets", "socket": socket_folder}
        place.prepare(self._volumes["secrets"])
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def command(self, name, arguments=None):
        service = self._services[name]
        own = service["entrypoint"] or self.place.entrypoint, service["command"] or self.place.cmd
        variables = service["environment"] | {"LUTLOCK_PORT": str(self.port)}
        if url := variables.get("LUTLOCK_URL"):
            variables["LUTLOCK_URL"] = url.replace(":8400", f":{self.port}")
        mounts = {each["target"]: self._volumes[each["source"]] for each in service["volumes"]}
        return self.place.command(arguments or [*own[0], *own[1]], variables, mounts)

    def run(self, name, arguments=None):
        return subprocess.run(**self.command(name, arguments), capture_output=True, timeout=300)

    def output(self, name, arguments=None):
        done = self.run(name, arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def is_healthy(self):
        return self.run("lutlock", self.place.healthcheck).returncode == 0

    @contextmanager
    def up(self):
        self.output("init")
        with self._log.open("w") as log:
            server = subprocess.Popen(**self.command("lutlock"), stdout=log, stderr=log)
        pid = server.pid
        try:
            wait_for(lambda: server.poll() is not None or "Listening" in self._log.read_text(), 300)
            assert server.poll() is None, self._log.read_text()
            pid = json.loads(self._log.read_text().splitlines()[-1])["pid"]
            wait_for(self.is_healthy, 60)
            yield pid
        finally:
            if server.poll() is None:
                os.kill(pid, signal.SIGTERM)
            status = server.wait(60)
        assert status == 0
        events = map(json.loads, self._log.read_text().splitlines())
        assert {event["level"] for event in events} <= {"INFO", "WARNING"}


@pytest.fixture(params=OVERRIDES)
def stack(request, services, postgres, tmp_path):
    read = services(*OVERRIDES[request.param])
    folder = request.config.getoption("--image")
    place = Buildah(folder.absolute()).build(request.param) if folder else Host()
    database = read["postgres"]["environment"]["POSTGRES_USER"]  # The image's default name for it.
    query(postgres.url(), f"CREATE DATABASE {database}")
    socket_folder = Path(postgres.url().partition("host=")[2])
    socket_folder.chmod(0o755)
    yield Stack(read, place, tmp_path, socket_folder), request.param
    socket_folder.chmod(0o700)
    query(postgres.url(), f"DROP DATABASE {database} WITH (FORCE)")
    if folder:
        place.remove()


def documented_fetch():
    page = (CHECKOUT / "docs" / "deployment.md").read_text()
    return shlex.split(re.search(r"docker compose exec -T lutlock (tar .*) \| tar", page)[1])


def test_up_gives_an_ecdh_over_verified_tls_and_down_loses_nothing(stack):
    (stack, target), peer = stack, Peer()
    on_device = {"protection": "device"} if target == "simulator" else {}
    with stack.up() as pid:
        assert Path(f"/proc/{pid}/task").stat().st_uid == stack.place.uid
        with tarfile.open(fileobj=io.BytesIO(stack.output("lutlock", documented_fetch()))) as files:
            token, ca = (files.extractfile(name).read().decode() for name in files.getnames())
        options = {
            "base_url": f"https://localhost:{stack.port}",
            "headers": {"Authorization": f"Bearer {token.strip()}"},
            "verify": ssl.create_default_context(cadata=ca),
            "trust_env": False,
            "timeout": 60,
        }
        with httpx.Client(**options) as http:
            key = http.post("/v1/keys", json={"name": "alice", **on_device}).json()
    assert not stack.is_healthy()

    with stack.up(), httpx.Client(**options) as http:
        reply = http.post("/v1/keys/alice/ecdh", json={"peer_public_key": peer.public_key}).json()
        assert reply["shared_secret"] == peer.secret_with(key["public_key"])
        assert reply["backend"] == ("simulator" if on_device else "software")
        if not on_device:
            stack.output("lutlock", ["lutlock", "seal"])
            assert not stack.is_healthy()


def test_only_lutlock_has_a_network_and_it_is_published_on_loopback(services):
    read = services()
    assert [read[name]["network_mode"] for name in ("postgres", "init")] == ["none"] * 2
    [port] = read["lutlock"]["ports"]
    assert (port["host_ip"], port["target"]) == ("127.0.0.1", 8400)


def test_a_board_is_passed_through_at_the_path_that_is_served(services, monkeypatch):
    monkeypatch.setenv("LUTLOCK_BOARD", "/dev/ttyUSB3")
    monkeypatch.setenv("LUTLOCK_BOARD_GID", "20")
    service = services("deploy/compose.board.yml")["lutlock"]
    [device] = service["devices"]
    served = urlsplit(service["environment"]["LUTLOCK_DEVICE"]).path
    assert (device["source"], device["target"]) == ("/dev/ttyUSB3", served)
    assert service["group_add"] == ["20"]


def test_systemd_accepts_the_unit_and_finds_it_confined(systemd_analyze, tmp_path):
    text = (CHECKOUT / "deploy" / "lutlock.service").read_text()
    unit = tmp_path / "lutlock.service"
    unit.write_text(text.replace("/opt/lutlock/bin/lutlock", str(LUTLOCK)))
    systemd_analyze("verify", "--recursive-errors=no", unit)
    systemd_analyze("security", "--offline=true", "--threshold=20", unit)

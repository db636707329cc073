"""Lutlock as a user installs it: outside the checkout, with no extras, and with an empty cache."""

import contextlib
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from lutlock_fpga.simulator.verilator import SCRIPTS

CHECKOUT = Path(__file__).resolve().parents[2]


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True)


@pytest.fixture(scope="module", params=["wheel", "git"])
def lutlock(request, tmp_path_factory):
    """The command, in a new environment. `git` takes what is committed."""
    home = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        python("-m", "pip", "wheel", "-q", "--no-deps", "-w", home, CHECKOUT)
        [source] = home.glob("*.whl")
    else:
        source = f"git+{CHECKOUT.as_uri()}"
    # The locked versions, but only of what the distribution itself asks for.
    pins = re.findall(r"^\S+==\S+", (CHECKOUT / "requirements.lock").read_text(), re.MULTILINE)
    (home / "pins.txt").write_text("\n".join(pins))
    python("-m", "venv", "--without-pip", home / "venv")
    install = ["install", "-q", "--no-compile", "-c", home / "pins.txt", source]
    python("-m", "pip", "--python", home / "venv" / "bin" / "python", *install)
    return home / "venv" / "bin" / "lutlock"


@contextlib.contextmanager
def serve(lutlock, directory, device, path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--dev", "--data-dir", directory / "data", "--port", str(port), "--device", device]
    with (
        (directory / "log").open("w") as log,
        subprocess.Popen(
            [lutlock, "serve", *options],
            cwd=directory,
            env={"PATH": path, "HOME": directory},
            stdout=log,
            stderr=log,
        ) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        try:
            yield server, client
        finally:
            server.terminate()


def run_the_job(server, client, directory):
    """Make two keys, check that they agree on a secret, and return the backends that ran."""
    for _ in range(3000):
        assert server.poll() is None, (directory / "log").read_text()
        with contextlib.suppress(httpx.TransportError):
            if client.get("/readyz").is_success:
                break
        time.sleep(0.1)
    token = (directory / "data" / "admin.token").read_text().strip()
    client.headers["Authorization"] = f"Bearer {token}"

    def post(path, **body):
        return client.post(path, json=body).raise_for_status().json()

    alice, bob = (post("/v1/keys", name=name) for name in ("alice", "bob"))
    ours = post("/v1/keys/alice/ecdh", peer_public_key=bob["public_key"])
    theirs = post("/v1/keys/bob/ecdh", peer_public_key=alice["public_key"])
    assert ours["shared_secret"] == theirs["shared_secret"]
    return {ours["backend"], theirs["backend"]}


def test_the_job_runs_on_the_simulator(lutlock, tmp_path):
    path = os.pathsep.join([*os.get_exec_path(), str(SCRIPTS)])  # Verilator may be in either.
    with serve(lutlock, tmp_path, "sim", path) as (server, client):
        assert run_the_job(server, client, tmp_path) == {"simulator"}


def test_without_verilator_the_simulator_says_how_to_get_it(lutlock, tmp_path):
    with serve(lutlock, tmp_path, "sim", path=tmp_path) as (server, _):
        assert server.wait(120) != 0
    log = (tmp_path / "log").read_text()
    assert "apt-get install verilator" in log
    assert "Traceback" not in log


def test_without_verilator_the_job_runs_in_software(lutlock, tmp_path):
    with serve(lutlock, tmp_path, "none", path=tmp_path) as (server, client):
        assert run_the_job(server, client, tmp_path) == {"software"}

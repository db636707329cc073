"""Vault Transit as its guides set it up for one node: Raft storage and a file audit device.

It is called with its root token, which is its fastest: under a policy, it signs half as often.
"""

import base64
import json
import os
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from tests.bench.wrk import UNIQUE, Request
from tests.integration.processes import wait_for

PACKAGE = "vault=2.0.1"
HOME = Path(__file__).parents[2] / "build" / "vault"

_NEW_KEY = {"type": "ecdsa-p256"}


def install():
    program = HOME / "bin" / "vault"
    if not program.exists():
        channel = ("--channel", "conda-forge", "--override-channels")
        subprocess.run(["micromamba", "create", "-qy", "-p", HOME, *channel, PACKAGE], check=True)
    return program


@contextmanager
def serving(folder):
    address, cluster = (f"127.0.0.1:{port}" for port in _free_ports(2))
    settings = {
        "storage": {"raft": {"path": str(folder)}},
        "listener": {"tcp": {"address": address, "cluster_address": cluster, "tls_disable": True}},
        "api_addr": f"http://{address}",
        "cluster_addr": f"https://{cluster}",
        "disable_mlock": True,
        "telemetry": {"prometheus_retention_time": "0s", "usage_gauge_period": "none"},
    }
    (folder / "vault.json").write_text(json.dumps(settings))
    command = [install(), "server", "-config", folder / "vault.json"]
    environment = {"CHECKPOINT_DISABLE": "1", "HOME": folder}
    with (
        (folder / "vault.log").open("w") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
        httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as http,
    ):
        try:
            yield Vault(process.pid, http, folder)
        finally:
            process.kill()


class Vault:
    def __init__(self, pid, http, folder):
        self.pid, self.http = pid, http
        wait_for(self._health)
        secrets = self._post("sys/init", secret_shares=1, secret_threshold=1).json()
        http.headers["Authorization"] = f"Bearer {secrets['root_token']}"
        self._post("sys/unseal", key=secrets["keys"][0])
        wait_for(lambda: self._health() == 200, 60)
        self._post("sys/audit/file", type="file", options={"file_path": str(folder / "audit.log")})
        self._post("sys/mounts/transit", type="transit")

    def signatures(self, keys):
        requests = []
        for number in range(keys):
            key = _public_key(self._post(f"transit/keys/signer-{number}", **_NEW_KEY).json())
            digest = UNIQUE + base64.b64encode(os.urandom(26)).decode()
            body = {"input": digest, "prehashed": True}
            requests.append(
                Request(f"/v1/transit/sign/signer-{number}", body, partial(_signed, key))
            )
        return requests

    def creations(self):
        return [Request(f"/v1/transit/keys/key-{UNIQUE}", _NEW_KEY, lambda _, r: _public_key(r))]

    def _post(self, path, **body):
        return self.http.post(f"/v1/{path}", json=body).raise_for_status()

    def _health(self):
        with suppress(httpx.TransportError):
            return self.http.get("/v1/sys/health").status_code


def _public_key(reply):
    return load_pem_public_key(reply["data"]["keys"]["1"]["public_key"].encode())


def _signed(key, body, reply):
    signature = base64.b64decode(reply["data"]["signature"].removeprefix("vault:v1:"))
    key.verify(signature, base64.b64decode(body["input"]), ec.ECDSA(utils.Prehashed(SHA256())))


def _free_ports(count):
    with ExitStack() as held:
        probes = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]

"""Lutlock with its default settings, and the requests that the benchmark sends it."""

import os
import sqlite3
from contextlib import closing, contextmanager
from functools import partial

from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256

from lutlock_driver.curves import P256, SECP256K1
from lutlock_driver.openssl import load_point
from lutlock_service.backends import secp256k1
from tests.bench.wrk import UNIQUE, Request
from tests.integration.processes import Server, lutlock

BATCH = 100
PEERS_A_KEY = 20


@contextmanager
def serving(folder):
    lutlock("init", "--data-dir", folder / "data").check_returncode()
    with Server(folder, dev=False) as server:
        yield Lutlock(server)
    lutlock("audit", "verify", "--data-dir", server.data).check_returncode()
    # wrk sees only statuses, and a batch is a 200 whatever became of its operations.
    with closing(sqlite3.connect(server.data / "lutlock.db")) as store:
        assert store.execute("SELECT DISTINCT outcome FROM audit").fetchall() == [("ok",)]


class Lutlock:
    def __init__(self, server):
        self.pid, self.http = server.process.pid, server.http
        self._server = server
        token = server.post("/v1/tokens", name="bench", role="user", keys=["*"])["token"]
        self.http.headers["Authorization"] = f"Bearer {token}"

    def signatures(self, keys):
        return [
            Request(
                f"/v1/keys/{key['name']}/sign",
                {"digest": UNIQUE + os.urandom(28).hex()},
                partial(_signed, key),
            )
            for key in self._keys("signer", keys, curve=P256.name, usage=["sign"])
        ]

    def exchanges(self, keys):
        """One by one, and the same in batches."""
        singles, operations = [], []
        for key in self._keys("agreer", keys) * PEERS_A_KEY:
            scalar = secp256k1.random_scalar()
            body = {"peer_public_key": secp256k1.public_key(scalar).hex()}
            singles.append(
                Request(f"/v1/keys/{key['name']}/ecdh", body, partial(_agreed, key, scalar))
            )
            operations.append({"op": "ecdh", "key": key["name"], **body})
        parts = [slice(at, at + BATCH) for at in range(0, len(singles), BATCH)]
        return singles, [
            Request("/v1/batch", {"operations": operations[part]}, partial(_each, singles[part]))
            for part in parts
        ]

    def creations(self):
        return [Request("/v1/keys", {"name": f"key-{UNIQUE}", "curve": P256.name}, self._stored)]

    def _keys(self, prefix, count, **fields):
        operations = [{"op": "create_key", "name": f"{prefix}-{n}", **fields} for n in range(count)]
        return self._server.post("/v1/batch", operations=operations)["results"]

    def _stored(self, body, reply):
        load_point(P256, bytes.fromhex(reply["public_key"]))
        assert self._server.get(f"/v1/keys/{body['name']}")["public_key"] == reply["public_key"]


def _signed(key, body, reply):
    signature, digest = bytes.fromhex(reply["signature"]), bytes.fromhex(body["digest"])
    signer = load_point(P256, bytes.fromhex(key["public_key"]))
    signer.verify(signature, digest, ec.ECDSA(utils.Prehashed(SHA256())))


def _agreed(key, scalar, _body, reply):
    """From the peer's side, and by OpenSSL."""
    peer = ec.derive_private_key(int.from_bytes(scalar), ec.SECP256K1())
    secret = peer.exchange(ec.ECDH(), load_point(SECP256K1, bytes.fromhex(key["public_key"])))
    assert reply["shared_secret"] == secret.hex()


def _each(singles, _body, reply):
    for single, result in zip(singles, reply["results"], strict=True):
        single.check(single.body, result)

"""Clients that keep a server busy, and check every answer against OpenSSL."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.integration.processes import PATIENCE
from tests.service.peer import Peer

CLIENTS = 6
LONGEST_SECONDS = 60 * PATIENCE


class Load:
    """Leaving the `with` block raises whatever any client met."""

    def __init__(self, server, *, until_it_dies=False):
        self.replies = []
        self._server = server
        self._expected = httpx.TransportError if until_it_dies else ()
        self._stop = threading.Event()

    def __enter__(self):
        self._pool = ThreadPoolExecutor(CLIENTS)
        self._clients = [self._pool.submit(self._client) for _ in range(CLIENTS)]
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._pool.shutdown()
        for client in self._clients:
            client.result()

    def is_served_by(self, backend):
        latest = self.replies[-4 * CLIENTS :]
        return len(latest) == 4 * CLIENTS and all(reply["backend"] == backend for reply in latest)

    def _client(self):
        deadline = time.monotonic() + LONGEST_SECONDS
        with self._server.client() as http:

            def post(path, **body):
                self.replies.append(reply := http.post(path, json=body).raise_for_status().json())
                return reply

            try:
                while not self._stop.is_set() and time.monotonic() < deadline:
                    peer, key = Peer(), post("/v1/keys")
                    reply = post(f"/v1/keys/{key['id']}/ecdh", peer_public_key=peer.public_key)
                    assert reply["shared_secret"] == peer.secret_with(key["public_key"])
                    reply = post("/v1/ecdh", peer_public_key=peer.public_key)
                    assert reply["shared_secret"] == peer.secret_with(reply["public_key"])
            except self._expected:
                pass


def assert_keys_work(server, keys):
    """Each gives the secret that OpenSSL derives from the public key that it was made with."""
    peer = Peer()
    for start in range(0, len(keys), 1000):
        some = keys[start : start + 1000]
        asked = [
            {"op": "ecdh", "key": key["id"], "peer_public_key": peer.public_key} for key in some
        ]
        for key, reply in zip(
            some, server.post("/v1/batch", operations=asked)["results"], strict=True
        ):
            assert reply["shared_secret"] == peer.secret_with(key["public_key"])

"""Keeps a server at a steady rate of mixed requests, and fails unless its memory stays flat.

    python -m tests.bench.soak [--minutes 10] [--rate 400]

It runs over TLS, with refusals, new connections and scrapes among the requests. The first half of
the time is left for caches to fill: SQLite's do so only as the store grows.
"""

import argparse
import itertools
import re
import ssl
import statistics
import sys
import tempfile
import time
from pathlib import Path

from lutlock.server.authority import Authority
from tests.integration.processes import Server
from tests.service.peer import Peer

SAMPLES = 60
MOST_BYTES_A_REQUEST = 64
"""Over all processes. One small object kept for each request is more than this."""


def requests(server):
    """Each yields the status that it should have had, and its reply."""
    get, post, exchange = server.http.get, server.http.post, {"peer_public_key": Peer().public_key}
    curves = ("secp256k1", "P-256", "P-384")
    keys = [server.post("/v1/keys", curve=curve, usage=["ecdh", "sign"]) for curve in curves]
    batch = [{"op": "ecdh", "key": keys[0]["id"], **exchange}] * 10
    for number, key in enumerate(itertools.cycle(keys)):
        path = f"/v1/keys/{key['id']}"
        yield 200, post(f"{path}/ecdh", json={"peer_public_key": key["public_key"]})
        yield 200, post(f"{path}/sign", json={"message": f"utf8:{number}", "hash": "sha256"})
        yield 200, post("/v1/ecdh", json=exchange)
        yield 200, post("/v1/batch", json={"operations": batch})
        yield 201, post("/v1/keys", json={"name": f"key-{number}"})
        yield 200, get(path)
        yield 404, post(f"/v1/keys/absent-{number}/ecdh", json=exchange)
        yield 400, post(f"{path}/ecdh", content=b"{")
        yield 401, get(path, headers={"Authorization": f"Bearer wrong-{number}"})
        yield 200, get("/metrics", headers={"Connection": "close"})


def memory(pids):
    """What each process has allocated, in bytes. Mapped files, such as the store, are left out."""
    texts = (Path(f"/proc/{pid}/status").read_text() for pid in pids)
    return [1024 * int(re.search(r"RssAnon:\s+(\d+)", text)[1]) for text in texts]


def soak(server, seconds, rate):
    """Returns (requests so far, bytes in all) at even intervals."""
    pids = [server.process.pid, *server.children(workers=True)]
    samples, start = [], time.monotonic()
    due = start
    for number, (status, reply) in enumerate(requests(server), 1):
        assert reply.status_code == status, reply.text
        if len(samples) == SAMPLES:
            break
        if time.monotonic() - start > seconds * (len(samples) + 1) / SAMPLES:
            samples.append((number, sum(each := memory(pids))))
            mebibytes = "  ".join(f"{size / 2**20:6.1f}" for size in each)
            print(f"{time.monotonic() - start:5.0f} s {number:9,} requests  {mebibytes} MiB")
        # Lost time is not made up: a burst would raise the peak, and so pass for growth.
        due = max(due + 1 / rate, now := time.monotonic())
        time.sleep(due - now)
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--rate", type=int, default=400, help="requests a second")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        (authority := Authority(Path(name))).keep_current([])
        trust = ssl.create_default_context(cafile=authority.ca_file)
        settings = ("--device", "none", "--workers", 2, "--tls-cert", authority.server_file)
        with Server(Path(name), *settings, tls=trust) as server:
            samples = soak(server, options.minutes * 60, options.rate)[SAMPLES // 2 :]
    slope = statistics.linear_regression(*zip(*samples, strict=True)).slope
    first, last = (samples[end][1] / 2**20 for end in (0, -1))
    print(f"Once warm: {first:.1f} MiB, then {last:.1f} MiB; {slope:.1f} bytes a request")
    sys.exit(slope > MOST_BYTES_A_REQUEST)


if __name__ == "__main__":
    main()

"""Rates through HTTP with default settings, by wrk: `python -m tests.bench.rates [SECONDS]`.

This is a benchmark, never a test. The load generator shares the machine with the server.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import ecies
from cryptography.hazmat.primitives.hpke import AEAD, KDF, KEM, Suite

from lutlock_driver.curves import CURVES, P256, SECP256K1
from lutlock_driver.openssl import GROUPS
from tests.api.checks import imported
from tests.integration.processes import Server
from tests.service.peer import Peer

KEYS = 200
KEYS_A_CURVE = 20

SCRIPT = """
local requests, at = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    local path, body = line:match("(%S+) (.*)")
    if path == "Bearer" then wrk.headers.Authorization = line
    else requests[#requests + 1] = wrk.format("POST", path, nil, body) end
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
"""


def measure(server, label, requests, connections, seconds, each=1):
    script, listing = server.data / "load.lua", server.data / "requests"
    script.write_text(SCRIPT)
    lines = [f"{path} {json.dumps(body)}" for path, body in requests]
    listing.write_text("\n".join([f"Bearer {server.token}", *lines]))
    before = server.get("/v1/audit/head")["seq"]
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "10s", "--latency"]
    command = ["wrk", *options, "-s", script, server.url, "--", listing]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert not re.search("Non-2xx|Socket errors", report), report

    sample = server.get("/v1/audit", after=before, limit=1000)["records"]
    assert {record["outcome"] for record in sample} == {"ok"}
    backends = "+".join(Counter(record["backend"] for record in sample))
    rate, median, tail = (
        re.search(rf"{name}\s+(\S+)", report)[1] for name in ("Requests/sec:", " 50%", " 99%")
    )
    print(
        f"{label:<28}{backends:<11}{connections:>3} connections {float(rate) * each:>8.0f}/s"
        f"   median {median:>9}   p99 {tail:>9}"
    )


def exchanges(server):
    """Many keys and distinct peers, each checked once against OpenSSL."""
    operations = []
    for _ in range(KEYS):
        key, peer = server.post("/v1/keys"), Peer()
        reply = server.post(f"/v1/keys/{key['id']}/ecdh", peer_public_key=peer.public_key)
        assert reply["shared_secret"] == peer.secret_with(key["public_key"])
        operations.append({"op": "ecdh", "key": key["id"], "peer_public_key": peer.public_key})
    singles = [
        (f"/v1/keys/{each['key']}/ecdh", {"peer_public_key": each["peer_public_key"]})
        for each in operations
    ]
    return singles, [("/v1/batch", {"operations": operations[at : at + 100]}) for at in (0, 100)]


def uses(server, curve):
    """Each operation that the curve has, as a label and a request, with a new key."""
    ours, peer = Peer(curve=GROUPS[curve]), Peer(curve=GROUPS[curve])
    key, digest = imported(server, ours), {"digest": os.urandom(32).hex()}
    signature = server.post(f"{key}/sign", **digest)["signature"]
    exchange = {"peer_public_key": peer.public_key}
    yield "ECDSA", (f"{key}/sign", digest)
    yield (
        "verify",
        ("/v1/verify", {"public_key": ours.public_key, "signature": signature, **digest}),
    )
    yield "ECDH and HKDF", (f"{key}/ecdh", {**exchange, "kdf": {"name": "hkdf-sha256"}})
    yield "key creation", ("/v1/keys", {"curve": curve.name})
    if curve == SECP256K1:
        pem = server.get(f"{key}/public", format="pem")["public_key"]
        ciphertext = ecies.encrypt(ours.public_key, bytes(32)).hex()
        yield "ECDH from PEM", (f"{key}/ecdh", {"peer_public_key": pem})
        yield "Taproot", (f"{key}/sign", {"scheme": "schnorr", "taproot": True, **digest})
        yield "eciespy", (f"{key}/decrypt", {"scheme": "eciespy", "ciphertext": ciphertext})
    if curve == P256:
        suite = Suite(KEM.P256, KDF.HKDF_SHA256, AEAD.AES_128_GCM)
        ciphertext = suite.encrypt(bytes(32), ours.key.public_key()).hex()
        yield "HPKE", (f"{key}/decrypt", {"scheme": "hpke", "ciphertext": ciphertext})


def main(seconds=5):
    with tempfile.TemporaryDirectory() as folder:
        with Server(Path(folder), "--device", "none", "--allow-p192") as server:
            singles, batches = exchanges(server)
            measure(server, "ECDH", singles, 64, seconds)
            measure(server, "ECDH", singles, 1, seconds)
            measure(server, "ECDH in batches of 100", batches, 8, seconds, each=100)
            measure(server, "Key creation", [("/v1/keys", {})], 64, seconds)
            for curve in CURVES:
                keys = [dict(uses(server, curve)) for _ in range(KEYS_A_CURVE)]
                for label in keys[0]:
                    requests = [each[label] for each in keys]
                    measure(server, f"{curve.name} {label}", requests, 64, seconds)
        with Server(Path(folder), "--device", "sim") as server:
            measure(server, "ECDH", exchanges(server)[0], 16, seconds)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

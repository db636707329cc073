"""Each KDF against its specification, written out with hashlib."""

import hashlib
import hmac
import itertools

import coincurve
import pytest

from lutlock_driver.curves import P256, SECP256K1
from lutlock_driver.openssl import GROUPS
from tests.api.checks import assert_refused, every_curve, imported
from tests.service.peer import Peer


def hkdf(name, x, salt, info):
    key, block = hmac.digest(salt, x, name), b""
    for count in itertools.count(1):
        yield from (block := hmac.digest(key, block + info + bytes([count]), name))


def counted(before, after):
    for count in itertools.count(1):
        yield from hashlib.sha256(before + count.to_bytes(4) + after).digest()


@every_curve
def test_the_general_kdfs_on_a_secret_with_a_leading_zero(server, curve):
    peers = (Peer(scalar, GROUPS[curve]) for scalar in itertools.count(1))
    peer = next(peer for peer in peers if peer.public_key.startswith("0400"))
    path, x = f"{imported(server, Peer(1, GROUPS[curve]))}/ecdh", bytes.fromhex(peer.compressed[2:])
    salted = {"salt": "utf8:salt", "info": "utf8:info", "length": 100}
    cases = [
        (None, x, curve.size),
        ({"name": "hkdf-sha256"}, hkdf("sha256", x, b"", b""), 32),
        *(
            ({"name": f"hkdf-{name}", **salted}, hkdf(name, x, b"salt", b"info"), 100)
            for name in ("sha256", "sha384", "sha512")
        ),
        ({"name": "x963-sha256", "info": "01", "length": 70}, counted(x, b"\1"), 70),
        ({"name": "concat-sha256", "info": "01", "length": 70}, counted(b"", x + b"\1"), 70),
    ]
    for kdf, stream, length in cases:
        reply = server.post(path, peer_public_key=peer.compressed, kdf=kdf)
        assert reply["shared_secret"] == bytes(itertools.islice(stream, length)).hex()


@pytest.mark.parametrize("scalar", [5, SECP256K1.n - 5])
def test_the_kdfs_that_need_y(server, scalar):
    peer = Peer(7)
    path = f"{imported(server, Peer(scalar))}/ecdh"
    reply = server.post(path, peer_public_key=peer.public_key, kdf={"name": "point"})
    assert reply["shared_secret"] == Peer(7 * scalar % SECP256K1.n).public_key
    reply = server.post("/v1/ecdh", peer_public_key=peer.public_key, kdf={"name": "libsecp256k1"})
    theirs = coincurve.PrivateKey.from_int(7).ecdh(bytes.fromhex(reply["public_key"]))
    assert reply["shared_secret"] == theirs.hex()


@pytest.mark.parametrize(
    ("curve", "kdf", "code", "cause"),
    [
        (P256, {"name": "point"}, "unsupported_curve", "constant time"),
        (P256, {"name": "nip44"}, "unsupported_curve", "only for secp256k1"),
        (P256, {"name": "libsecp256k1"}, "unsupported_curve", "only for secp256k1"),
        (P256, {"name": "x963-sha256", "salt": "00"}, "invalid_request", "no salt"),
        (P256, {"name": "hkdf-sha256", "length": 0}, "invalid_request", "1 to 8160"),
        (P256, {"name": "concat-sha256", "length": 2**70}, "invalid_request", "1 to 8160"),
        (P256, {"name": "hkdf-sha256", "info": "label"}, "invalid_request", "kdf.info"),
        (SECP256K1, {"name": "nip44", "length": 16}, "invalid_request", "always 32"),
        (SECP256K1, {"name": "md5"}, "invalid_request", "hkdf-sha256"),
    ],
)
def test_a_kdf_that_cannot_be_honoured(server, curve, kdf, code, cause):
    body = {"curve": curve.name, "peer_public_key": Peer(7, GROUPS[curve]).public_key, "kdf": kdf}
    assert_refused(server, server.http.post("/v1/ecdh", json=body), 400, code, cause)

import hashlib
import itertools

import ecies
import pytest
from Crypto.Protocol import HPKE
from Crypto.PublicKey import ECC
from cryptography.hazmat.primitives.hpke import AEAD, KDF, KEM, Suite

from lutlock_driver.curves import P224, P256, P384, P521, SECP256K1
from lutlock_driver.openssl import GROUPS
from tests.api.checks import assert_refused, imported
from tests.service.peer import Peer

AEADS = {
    "aes-128-gcm": HPKE.AEAD.AES128_GCM,
    "aes-256-gcm": HPKE.AEAD.AES256_GCM,
    "chacha20-poly1305": HPKE.AEAD.CHACHA20_POLY1305,
}


def hpke_by_pycryptodome(curve, peer, aead, plaintext):
    receiver = ECC.import_key(bytes.fromhex(peer.public_key), curve_name=curve.name)
    sender = HPKE.new(receiver_key=receiver, aead_id=AEADS[aead], info=b"context")
    return sender.enc + sender.seal(plaintext)


@pytest.mark.parametrize("plaintext", [b"", b"\0hello", bytes(100_000)], ids=len)
def test_eciespy(server, plaintext):
    ciphertext = ecies.encrypt(server.get("/v1/keys/alice")["public_key"], plaintext)
    reply = server.post("/v1/keys/alice/decrypt", scheme="eciespy", ciphertext=ciphertext.hex())
    assert reply["plaintext"] == plaintext.hex()
    assert server.record(reply["audit_seq"])["input"] == hashlib.sha256(ciphertext).hexdigest()


@pytest.mark.parametrize(
    ("curve", "kdf", "default"),
    [(P256, 256, "aes-128-gcm"), (P384, 384, "aes-256-gcm"), (P521, 512, "aes-256-gcm")],
    ids=["P-256", "P-384", "P-521"],
)
def test_hpke_from_another_implementation(server, curve, kdf, default):
    peer = Peer(0xC0FFEE, GROUPS[curve])
    path = f"{imported(server, peer)}/decrypt"
    for aead in AEADS:
        ciphertext = hpke_by_pycryptodome(curve, peer, aead, b"hello").hex()
        as_in_the_rfc = f"DHKEM({curve.name}, HKDF-SHA{kdf}), HKDF-SHA{kdf}, {aead.upper()}"
        for suite in [f"hkdf-sha{kdf}/{aead}", as_in_the_rfc] + [None] * (aead == default):
            body = {"scheme": "hpke", "suite": suite, "info": "utf8:context"}
            assert server.post(path, ciphertext=ciphertext, **body)["plaintext"] == b"hello".hex()


def test_hpke_whose_kdf_is_not_its_kems(server):
    peer = Peer(0xC0FFEE, GROUPS[P256])
    ciphertext = Suite(KEM.P256, KDF.HKDF_SHA512, AEAD.AES_128_GCM).encrypt(
        b"\1", peer.key.public_key()
    )
    body = {"scheme": "hpke", "suite": "P256-SHA512-AES128GCM", "ciphertext": ciphertext.hex()}
    assert server.post(f"{imported(server, peer)}/decrypt", **body)["plaintext"] == "01"


@pytest.mark.parametrize(
    ("scheme", "curve"), [("eciespy", SECP256K1), ("hpke", P256)], ids=["eciespy", "hpke"]
)
def test_all_failures_look_alike(server, scheme, curve):
    def encrypt(peer):
        if scheme == "eciespy":
            return ecies.encrypt(peer.public_key, b"hello")
        return hpke_by_pycryptodome(curve, peer, "aes-128-gcm", b"hello")

    peer = Peer(0xC0FFEE, GROUPS[curve])
    path, good = f"{imported(server, peer)}/decrypt", encrypt(peer)
    body = {"scheme": scheme, "info": "utf8:context" if scheme == "hpke" else None}
    assert server.post(path, ciphertext=good.hex(), **body)["plaintext"] == b"hello".hex()
    flips = itertools.product([0, 1, 64, 65, 81, len(good) - 1], [1, 2, 3])
    bad = [good[:at] + bytes([good[at] ^ bit]) + good[at + 1 :] for at, bit in flips]
    bad += [good[:length] for length in (0, 1, 33, 65, 80, -1)]
    bad += [good + b"\0", b"\4" + bytes(64) + good[65:], encrypt(Peer(7, GROUPS[curve]))]
    seen = set()
    for ciphertext in bad:
        problem = server.http.post(path, json={"ciphertext": ciphertext.hex(), **body}).json()
        record = server.record(problem.pop("audit_seq"))
        record |= dict.fromkeys(["seq", "time", "request_id", "hash"])
        seen.add((*problem.values(), *record.values()))
    [only] = seen
    assert only[1:3] == (400, "decryption_failed")


@pytest.mark.parametrize(
    ("curve", "body", "code", "cause"),
    [
        (SECP256K1, {"scheme": "ecies"}, "invalid_request", "'eciespy' or 'hpke'"),
        (SECP256K1, {"scheme": "eciespy", "info": "00"}, "invalid_request", "only for"),
        (SECP256K1, {"scheme": "hpke"}, "unsupported_curve", "P-256, P-384 and P-521"),
        (P224, {"scheme": "hpke"}, "unsupported_curve", "P-224"),
        (P256, {"scheme": "eciespy"}, "unsupported_curve", "only for secp256k1"),
        (P256, {"scheme": "hpke", "suite": "rot13"}, "invalid_request", "aes-128-gcm"),
        (P256, {"scheme": "hpke", "suite": "P384-SHA384-AES256GCM"}, "wrong_curve", "P-256"),
    ],
)
def test_a_request_that_no_ciphertext_could_satisfy(server, curve, body, code, cause):
    path = f"{imported(server, Peer(7, GROUPS[curve]))}/decrypt"
    assert_refused(
        server, server.http.post(path, json={"ciphertext": "00", **body}), 400, code, cause
    )

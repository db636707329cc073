import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from coincurve import PublicKey, PublicKeyXOnly
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from lutlock_driver.curves import P256, SECP256K1
from lutlock_driver.openssl import GROUPS
from tests.api.checks import assert_refused, every_curve, imported
from tests.service.peer import Peer

N = SECP256K1.n
DIGEST = hashlib.sha256(b"hello").hexdigest()
SHA2 = [
    hashes.SHA224,
    hashes.SHA256,
    hashes.SHA384,
    hashes.SHA512,
    hashes.SHA512_224,
    hashes.SHA512_256,
]


def numbers(reply):
    return utils.decode_dss_signature(bytes.fromhex(reply["signature"]))


@every_curve
def test_ecdsa_agrees_with_openssl_for_every_hash(server, curve):
    peer = Peer(0xC0FFEE00 + curve.wire_id, GROUPS[curve])
    key = imported(server, peer)
    for algorithm in (each() for each in SHA2):
        digest = hashes.Hash.hash(algorithm, b"hello").hex()
        reply = server.post(f"{key}/sign", message="utf8:hello", hash=algorithm.name.upper())
        again = server.post(f"{key}/sign", digest=digest, hash=algorithm.name)
        assert again["signature"] == reply["signature"]
        assert server.record(reply["audit_seq"])["input"] == digest
        ecdsa = ec.ECDSA(algorithm, deterministic_signing=True)
        peer.key.public_key().verify(bytes.fromhex(reply["signature"]), b"hello", ecdsa)

        theirs = peer.key.sign(b"hello", ecdsa)
        r, s = utils.decode_dss_signature(theirs)
        if curve != SECP256K1:
            assert (numbers(reply), reply["recovery_id"]) == ((r, s), None)
        elif algorithm.name == "sha256":
            assert numbers(reply) == (r, min(s, N - s))
        for signature in (theirs, utils.encode_dss_signature(r, curve.n - s)):
            check = {"public_key": peer.public_key, "signature": signature.hex()}
            assert server.post("/v1/verify", digest=digest, **check)["valid"]
            assert not server.post("/v1/verify", digest=digest[::-1], **check)["valid"]


@every_curve
def test_r_and_s_keep_their_leading_zeros(server, curve):
    peer = Peer(0xC0FFEE00 + curve.wire_id, GROUPS[curve])
    name = imported(server, peer).rpartition("/")[2]
    digests = [hashlib.sha256(count.to_bytes(2)).digest() for count in range(1000)]
    fields = [{"key": name, "digest": digest.hex()} for digest in digests]
    operations = [{"op": "sign", "format": "raw", **each} for each in fields]
    results = server.post("/v1/batch", operations=operations)["results"]
    raws = [bytes.fromhex(result["signature"]) for result in results]
    assert {len(raw) for raw in raws} == {2 * curve.size}
    for offset in (0, curve.size):
        at, raw = next((at, raw) for at, raw in enumerate(raws) if raw[offset] == 0)
        der = server.post(f"/v1/keys/{name}/sign", digest=fields[at]["digest"])
        assert b"".join(each.to_bytes(curve.size) for each in numbers(der)) == raw
        for signature in (raw.hex(), der["signature"]):
            assert server.post("/v1/verify", signature=signature, **fields[at])["valid"]
    if curve == SECP256K1:
        for digest, raw, result in zip(digests, raws, results, strict=True):
            assert int.from_bytes(raw[32:]) <= N // 2
            recoverable = raw + bytes([result["recovery_id"]])
            signer = PublicKey.from_signature_and_message(recoverable, digest, None)
            assert signer.format().hex() == peer.compressed


def test_data_in_any_named_encoding_is_the_same_data(server):
    forms = ["c3a93f3e", "0xC3 A9 3F 3E\n", "utf8:é?>", "base64:w6k/Pg==", "base64:w6k_Pg"]
    replies = [server.post("/v1/keys/alice/sign", message=each, hash="sha256") for each in forms]
    assert len({reply["signature"] for reply in replies}) == 1


def test_schnorr_is_freshly_randomised(server):
    x = server.get("/v1/keys/alice/public", format="xonly")["public_key"]
    first, second = (
        server.post("/v1/keys/alice/sign", scheme="schnorr", digest=DIGEST)["signature"]
        for _ in range(2)
    )
    assert first != second
    for signature in (first, second):
        assert PublicKeyXOnly(bytes.fromhex(x)).verify(
            bytes.fromhex(signature), bytes.fromhex(DIGEST)
        )


@pytest.mark.parametrize("scalar", [0xC0FFEE, N - 0xC0FFEE], ids=["one y", "the other"])
@pytest.mark.parametrize("root", [b"", b"\x5a" * 32], ids=["no scripts", "scripts"])
def test_taproot_follows_bip_341(server, scalar, root):
    peer, taproot = Peer(scalar), root.hex() or True
    tag = hashlib.sha256(b"TapTweak").digest()
    tweak = hashlib.sha256(tag + tag + bytes.fromhex(peer.compressed[2:]) + root).digest()
    even = scalar if peer.compressed.startswith("02") else N - scalar
    output = Peer((even + int.from_bytes(tweak)) % N).compressed

    key = imported(server, peer)
    assert server.get(f"{key}/public", format="compressed", taproot=taproot)["public_key"] == output
    assert server.get(f"{key}/public", format="xonly", taproot=taproot)["public_key"] == output[2:]
    fields = {"scheme": "schnorr", "digest": DIGEST}
    signature = server.post(f"{key}/sign", taproot=taproot, **fields)["signature"]
    verifier = PublicKeyXOnly(bytes.fromhex(output[2:]))
    assert verifier.verify(bytes.fromhex(signature), bytes.fromhex(DIGEST))
    fields |= {"signature": signature, "public_key": peer.compressed[2:]}
    assert server.post("/v1/verify", taproot=taproot, **fields)["valid"]
    assert not server.post("/v1/verify", **fields)["valid"]


def test_a_batch_signs_with_a_key_that_it_makes(server):
    create = {"op": "create_key", "name": "notary", "curve": "P-256", "usage": ["sign"]}
    sign = {"op": "sign", "key": "notary", "digest": DIGEST}
    _, signed = server.post("/v1/batch", operations=[create, sign])["results"]
    reply = server.post("/v1/verify", key="notary", digest=DIGEST, signature=signed["signature"])
    assert (reply["valid"], reply["key_id"]) == (True, signed["key_id"])
    response = server.http.post(
        "/v1/keys/notary/sign", json={"scheme": "schnorr", "digest": DIGEST}
    )
    assert_refused(server, response, 400, "unsupported_curve", "only for secp256k1")


@pytest.mark.parametrize(
    ("signature", "reason"),
    [
        ("", "not strict DER or 64 raw bytes"),
        ("300602010102010100", "not strict DER"),
        ("3007020200010201" + "01", "not strict DER"),
        ("30060201ff020101", "not strict DER"),
        ("3006020100020101", "out of range"),
        (f"{1:064x}{N:064x}", "out of range"),
        ("3006020101020101", "not made over this input"),
    ],
)
def test_a_malformed_signature_is_not_valid(server, signature, reason):
    reply = server.post("/v1/verify", key="alice", digest=DIGEST, signature=signature)
    assert (reply["valid"], reason in reply["reason"]) == (False, True)
    assert server.record(reply["audit_seq"])["detail"].endswith("valid=false")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "either digest"),
        ({"digest": DIGEST, "message": "00", "hash": "sha256"}, "either digest"),
        ({"message": "utf8:hello"}, "needs a hash"),
        ({"message": "hello", "hash": "sha256"}, "utf8:"),
        ({"message": "base64:!", "hash": "sha256"}, "not valid base64"),
        ({"message": "00", "hash": "sha3-256"}, "keccak256"),
        ({"digest": DIGEST[2:]}, "31 bytes"),
        ({"digest": ""}, "0 bytes"),
        ({"digest": 7}, "string"),
        ({"digest": DIGEST, "hash": "sha384"}, "gives 48"),
        ({"digest": DIGEST, "taproot": True}, "schnorr"),
        ({"digest": DIGEST, "scheme": "schnorr", "taproot": "00"}, "Merkle root"),
        ({"digest": DIGEST, "scheme": "schnorr", "format": "der"}, "no DER"),
        ({"digest": DIGEST * 2, "scheme": "schnorr"}, "not 32"),
    ],
)
def test_unclear_terms_are_refused(server, body, cause):
    response = server.http.post("/v1/keys/alice/sign", json=body)
    assert_refused(server, response, 400, "invalid_request", cause)


def test_signing_never_pretends_to_be_on_a_device(server):
    response = server.http.post("/v1/keys/alice/sign", json={"digest": DIGEST, "backend": "device"})
    assert_refused(server, response, 503, "device_unavailable", "Leave out backend")


def nonces(server, key, curve, scalar):
    """Of a new signature of `DIGEST`, as the scalar gives it away. A low S may have negated it."""
    r, s = numbers(server.post(f"{key}/sign", digest=DIGEST))
    k = (int(DIGEST, 16) + r * scalar) * pow(s, -1, curve.n) % curve.n
    assert Peer(k, GROUPS[curve]).key.public_key().public_numbers().x % curve.n == r
    return {k, curve.n - k}


@pytest.mark.parametrize("curves", [(SECP256K1, P256), (P256, SECP256K1)], ids=lambda c: c[0].name)
def test_one_scalar_on_two_curves_never_shares_a_nonce(server, curves):
    first, second = curves
    scalar = random.Random(first.name).randrange(1, P256.n)
    older, twin, again = (imported(server, Peer(scalar, GROUPS[c])) for c in (*curves, first))

    fixed = nonces(server, older, first, scalar)
    assert nonces(server, again, first, scalar) == fixed
    drawn = [nonces(server, twin, second, scalar) for _ in range(2)]
    assert len(fixed.union(*drawn)) == 6
    reply = server.post(f"{twin}/sign", digest=DIGEST)
    assert "nonce=random" in server.record(reply["audit_seq"])["detail"]


def test_twins_that_are_imported_at_once_never_share_a_nonce(server):
    rng = random.Random(0)
    wanted = [
        (c, k) for k in (rng.randrange(1, P256.n) for _ in range(24)) for c in (SECP256K1, P256)
    ]
    with ThreadPoolExecutor(16) as pool:
        keys = list(pool.map(lambda w: imported(server, Peer(w[1], GROUPS[w[0]])), wanted))
    used = [nonces(server, key, *each) for key, each in zip(keys, wanted, strict=True)]
    assert len(set().union(*used)) == 2 * len(keys)

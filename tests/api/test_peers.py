"""Other people's software, given our keys and signatures as they leave the API."""

import itertools
import json
from pathlib import Path

import pytest
from eth_account import Account
from eth_account.messages import encode_defunct
from jwcrypto.jwe import JWE
from jwcrypto.jwk import JWK
from jwcrypto.jws import JWS

from lutlock_driver.curves import P256, P384, P521, SECP256K1
from lutlock_driver.openssl import GROUPS
from lutlock_service.encoding import base64url, read_base64
from tests.api.checks import EVERY_USAGE, assert_refused, every_curve, imported
from tests.service.peer import Peer

OPENSSL_NAMES = {"secp192r1": "prime192v1", "secp256r1": "prime256v1"}


def openssl_name(curve):
    return OPENSSL_NAMES.get(GROUPS[curve].name, GROUPS[curve].name)


def new_key(server, curve):
    key = server.post("/v1/keys", curve=openssl_name(curve), usage=EVERY_USAGE)
    assert key["curve"] == curve.name
    return f"/v1/keys/{key['id']}"


def public(server, key, form):
    return server.get(f"{key}/public", format=form)["public_key"]


@every_curve
def test_the_openssl_command(server, openssl, tmp_path, curve):
    key, ours, theirs, signed = new_key(server, curve), *(tmp_path / name for name in "abc")
    ours.write_text(public(server, key, "pem"))
    as_der = openssl("pkey", "-pubin", "-in", ours, "-outform", "der")
    assert as_der.hex() == public(server, key, "der")
    theirs.write_bytes(openssl("ecparam", "-genkey", "-name", openssl_name(curve)))
    their_public = openssl("pkey", "-in", theirs, "-pubout").decode()

    secret = openssl("pkeyutl", "-derive", "-inkey", theirs, "-peerkey", ours).hex()
    assert server.post(f"{key}/ecdh", peer_public_key=their_public)["shared_secret"] == secret
    copy = server.post("/v1/keys/import", private_key=theirs.read_text())
    reply = server.post(
        f"/v1/keys/{copy['id']}/ecdh", peer_public_key=public(server, key, "compressed")
    )
    assert reply["shared_secret"] == secret

    terms = {"message": "utf8:hello", "hash": "sha512"}
    signed.write_bytes(bytes.fromhex(server.post(f"{key}/sign", **terms)["signature"]))
    assert b"OK" in openssl(
        "dgst", "-sha512", "-verify", ours, "-signature", signed, stdin=b"hello"
    )
    signature = openssl("dgst", "-sha512", "-sign", theirs, stdin=b"hello").hex()
    assert server.post("/v1/verify", public_key=their_public, signature=signature, **terms)["valid"]


@every_curve
def test_nodes_crypto(server, node, curve):
    key, terms = (
        new_key(server, curve),
        {"message": "utf8:hello", "hash": "sha384", "format": "raw"},
    )
    ours = server.post(f"{key}/sign", **terms)
    ours |= {"curve": openssl_name(curve), "pem": public(server, key, "pem")}
    theirs = json.loads(node(Path(__file__).with_name("peer.js"), stdin=json.dumps(ours).encode()))
    assert theirs["valid"]
    terms |= {"public_key": theirs["public_key"], "signature": f"base64:{theirs['signature']}"}
    assert server.post("/v1/verify", **terms)["valid"]
    kdf = {"name": "hkdf-sha256", "salt": "utf8:salt", "info": "utf8:info"}
    reply = server.post(f"{key}/ecdh", peer_public_key=theirs["public_key"], kdf=kdf)
    assert reply["shared_secret"] == theirs["derived"]


@pytest.mark.parametrize("scalar", [1, 153, 0xE7E7E7, SECP256K1.n - 1])
def test_eth_account_recovers_our_address(server, scalar):
    peer = Peer(scalar)
    key, message = imported(server, peer), encode_defunct(text="hello")
    text = "utf8:\x19Ethereum Signed Message:\n5hello"
    reply = server.post(f"{key}/sign", message=text, hash="keccak-256", format="raw")
    signature = bytes.fromhex(reply["signature"]) + bytes([27 + reply["recovery_id"]])
    assert Account.recover_message(message, signature=signature) == public(server, key, "ethereum")
    assert Account.sign_message(message, peer.private_key).signature == signature


@pytest.mark.parametrize(
    ("curve", "algorithm"),
    [(P256, "ES256"), (P384, "ES384"), (P521, "ES512"), (SECP256K1, "ES256K")],
    ids=["ES256", "ES384", "ES512", "ES256K"],
)
def test_jwcrypto(server, curve, algorithm):
    peers = (Peer(scalar, GROUPS[curve]) for scalar in itertools.count(1))
    peer = next(peer for peer in peers if peer.public_key.startswith("0400"))
    theirs = JWK.from_pyca(peer.key).export(as_dict=True)
    key = "/v1/keys/" + server.post("/v1/keys/import", private_key=theirs, usage=EVERY_USAGE)["id"]
    jwk = public(server, key, "jwk")
    assert jwk == {name: theirs[name] for name in ("kty", "crv", "x", "y")}
    assert len(read_base64(jwk["x"])) == curve.size

    signed = f"{base64url(json.dumps({'alg': algorithm}).encode())}.{base64url(b'hello')}"
    reply = server.post(
        f"{key}/sign", message=f"utf8:{signed}", hash=f"sha{algorithm[2:5]}", format="raw"
    )
    token = JWS()
    token.deserialize(f"{signed}.{base64url(bytes.fromhex(reply['signature']))}", JWK(**jwk))
    assert token.payload == b"hello"

    # ECDH-ES: the content key is the Concat KDF's output (RFC 7518, section 4.6.2).
    header = {"alg": "ECDH-ES", "enc": "A256GCM"}
    sealed = JWE(b"hello", json.dumps(header), recipient=JWK(**jwk))
    info = (7).to_bytes(4) + b"A256GCM" + bytes(8) + (256).to_bytes(4)
    kdf = {"name": "concat-sha256", "info": info.hex()}
    reply = server.post(f"{key}/ecdh", peer_public_key=sealed.jose_header["epk"], kdf=kdf)
    assert reply["shared_secret"] == sealed.cek.hex()


@pytest.mark.parametrize("query", ["format=ethereum", "format=xonly&taproot=true"])
def test_no_address_for_a_key_that_could_not_spend(server, query):
    response = server.http.get(f"/v1/keys/{server.post('/v1/keys')['id']}/public?{query}")
    assert_refused(server, response, 403, "usage_forbidden", "never be spent")
    response = server.http.get(f"{new_key(server, P256)}/public?{query}")
    assert_refused(server, response, 400, "unsupported_curve", "only for secp256k1")

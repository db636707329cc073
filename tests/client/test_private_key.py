import copy
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

SUBJECT = x509.Name.from_rfc4514_string("CN=issuer")


@pytest.fixture
def key(request, client, name):
    client.create_key(name, curve=getattr(request, "param", "P-256"), usage=["ecdh", "sign"])
    return client.private_key(name)


@pytest.mark.parametrize("key", ["secp256k1", "P-256", "P-384", "P-521"], indirect=True)
@pytest.mark.parametrize("algorithm", [hashes.SHA256(), hashes.SHA512()])
def test_openssl_accepts_its_request_and_its_certificate(key, algorithm, openssl):
    request = x509.CertificateSigningRequestBuilder().subject_name(SUBJECT).sign(key, algorithm)
    # Some versions exit with 0 for a bad signature, so a second verifier must agree.
    openssl("req", "-verify", "-noout", stdin=request.public_bytes(Encoding.PEM))
    assert request.is_signature_valid

    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(SUBJECT, SUBJECT, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(x509.BasicConstraints(True, 0), True).sign(key, algorithm)
    Path("ca.pem").write_bytes(certificate.public_bytes(Encoding.PEM))
    assert openssl("verify", "-check_ss_sig", "-CAfile", "ca.pem", "ca.pem") == b"ca.pem: OK\n"


def test_it_exchanges_and_signs_like_a_local_key(key):
    peer = ec.generate_private_key(key.curve)
    assert key.exchange(ec.ECDH(), peer.public_key()) == peer.exchange(ec.ECDH(), key.public_key())
    large, sha256 = bytes(3_000_000), hashes.SHA256()
    prehashed = ec.ECDSA(utils.Prehashed(sha256))
    signature = copy.deepcopy(key).sign(hashes.Hash.hash(sha256, large), prehashed)
    key.public_key().verify(signature, large, ec.ECDSA(sha256))
    assert key.sign(large, ec.ECDSA(sha256)) == signature
    with pytest.raises(ValueError, match="as long as"):
        key.sign(bytes(48), prehashed)
    with pytest.raises(ValueError, match="wrong_curve"):
        key.exchange(ec.ECDH(), ec.generate_private_key(ec.SECP384R1()).public_key())
    with pytest.raises(TypeError, match="stays in the HSM"):
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def test_moving_an_alias_does_not_change_it(client, key, name):
    client.set_alias(f"{name}-now", name)
    held = client.private_key(f"{name}-now")
    client.set_alias(f"{name}-now", client.create_key(curve="P-256", usage=["sign"]).id)
    ecdsa = ec.ECDSA(hashes.SHA256())
    key.public_key().verify(held.sign(b"hi", ecdsa), b"hi", ecdsa)

"""HPKE (RFC 9180): base mode, one message as `enc ‖ ciphertext`, with no associated data."""

import re
from typing import cast

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hpke import AEAD, KDF, KEM, Suite

from lutlock_driver.curves import P256, P384, P521, UNCOMPRESSED, Curve
from lutlock_driver.openssl import load_point
from lutlock_service.backends import openssl
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import curves
from lutlock_service.keys.points import PublicKey

_KEMS = {P256: KEM.P256, P384: KEM.P384, P521: KEM.P521}
_KDFS = {"256": KDF.HKDF_SHA256, "384": KDF.HKDF_SHA384, "512": KDF.HKDF_SHA512}
_AEADS = {
    "aes128gcm": AEAD.AES_128_GCM,
    "aes256gcm": AEAD.AES_256_GCM,
    "chacha20poly1305": AEAD.CHACHA20_POLY1305,
}
_DEFAULTS = {
    P256: "hkdf-sha256/aes-128-gcm",
    P384: "hkdf-sha384/aes-256-gcm",
    P521: "hkdf-sha512/aes-256-gcm",
}

_SUITE = re.compile(
    "(?:(?:dhkem)?(?P<kem>p256|p384|p521)(?:(?<=256)hkdfsha256|(?<=384)hkdfsha384|"
    "(?<=521)hkdfsha512)?)?"
    f"(?:hkdf)?sha(?P<kdf>{'|'.join(_KDFS)})(?P<aead>{'|'.join(_AEADS)})"
)
"""A suite's letters and digits. The KEM may be left out, since the key implies it."""


def default_suite(curve: Curve, whose: str = "the key") -> str:
    if curve not in _KEMS:
        raise Refusal(
            Code.UNSUPPORTED_CURVE,
            f"HPKE is defined for P-256, P-384 and P-521, and {whose} is on {curve.name}.",
        )
    return _DEFAULTS[curve]


def read_suite(curve: Curve, name: str | None) -> Suite:
    default = default_suite(curve)
    parts = _SUITE.fullmatch(re.sub(r"[\W_]", "", name or default).lower())
    if parts is None:
        raise Refusal(
            Code.INVALID_REQUEST,
            "suite names a KDF (hkdf-sha256, hkdf-sha384, hkdf-sha512) and an AEAD (aes-128-gcm, "
            "aes-256-gcm, chacha20-poly1305), as in hkdf-sha256/aes-128-gcm.",
        )
    if parts["kem"] and curves.find(parts["kem"]) != curve:
        raise Refusal(Code.WRONG_CURVE, f"suite names another curve than the key's, {curve.name}.")
    return Suite(_KEMS[curve], _KDFS[parts["kdf"]], _AEADS[parts["aead"]])


def encrypt(recipient: PublicKey, plaintext: bytes, info: bytes) -> bytes:
    """With the curve's default suite."""
    return read_suite(recipient.curve, None).encrypt(plaintext, load_point(*recipient), info)


def sender(curve: Curve, ciphertext: bytes) -> bytes | None:
    """`enc`, the sender's one-time public key, if it is well formed."""
    if not ciphertext.startswith(UNCOMPRESSED):
        return None
    return openssl.uncompressed(curve, ciphertext[: _KEMS[curve].enc_length()])


def decrypt(
    suite: Suite, recipient: PublicKey, shared: bytes, ciphertext: bytes, info: bytes
) -> bytes | None:
    """For a ciphertext that has a `sender`. `shared` is the x of the exchange with that."""
    key = cast(ec.EllipticCurvePrivateKey, _Exchanged(load_point(*recipient), shared))
    try:
        return suite.decrypt(ciphertext, key, info)
    except InvalidTag, ValueError:
        return None


@ec.EllipticCurvePrivateKey.register
class _Exchanged:
    """Stands for a private key whose one exchange a backend has made. The library does the rest."""

    def __init__(self, public_key: ec.EllipticCurvePublicKey, shared: bytes) -> None:
        self.curve = public_key.curve
        self._public_key, self._shared = public_key, shared

    def public_key(self) -> ec.EllipticCurvePublicKey:
        return self._public_key

    def exchange(self, _algorithm: ec.ECDH, _sender: ec.EllipticCurvePublicKey) -> bytes:
        return self._shared

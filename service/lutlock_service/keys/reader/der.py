"""SPKI, X.509, PKCS#8 and SEC 1 private keys, by cryptography's loaders."""

from collections.abc import Callable
from functools import partial

from cryptography import x509
from cryptography.exceptions import InternalError, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa, x448, x25519

from lutlock_driver.curves import Curve
from lutlock_driver.openssl import point_of, scalar_of
from lutlock_service.keys import curves
from lutlock_service.keys.points import PublicKey
from lutlock_service.keys.reader import ec_structures, encrypted
from lutlock_service.keys.reader.findings import (
    Locked,
    PrivateKey,
    Unreadable,
    other_algorithm,
    other_curve,
)
from lutlock_service.keys.reader.pasted import Block

_SEQUENCE = b"\x30"

_LOADERS: tuple[Callable[[bytes], object], ...] = (
    serialization.load_der_public_key,
    lambda data: x509.load_der_x509_certificate(data).public_key(),
    partial(serialization.load_der_private_key, password=None, unsafe_skip_rsa_key_validation=True),
)

_OTHER_ALGORITHMS = {
    "an RSA": (rsa.RSAPublicKey, rsa.RSAPrivateKey),
    "an Ed25519": (ed25519.Ed25519PublicKey, ed25519.Ed25519PrivateKey),
    "an Ed448": (ed448.Ed448PublicKey, ed448.Ed448PrivateKey),
    "an X25519": (x25519.X25519PublicKey, x25519.X25519PrivateKey),
    "an X448": (x448.X448PublicKey, x448.X448PrivateKey),
}

_COSTLY_OIDS = {
    bytes.fromhex("06072a8648ce380401"): "a DSA",
    bytes.fromhex("06092a864886f70d010301"): "a Diffie-Hellman",
    bytes.fromhex("06072a8648ce3e0201"): "a Diffie-Hellman",
}
"""Loading one of these computes with a modulus of the sender's choosing, so none is loaded."""


def read_block(block: Block) -> PublicKey | PrivateKey | Locked:
    if block.label.startswith("RSA "):
        raise other_algorithm("an RSA")
    if block.dek_info:
        return Locked(block.data, block.dek_info)
    if found := read(block.data):
        return found
    if block.label.endswith("CERTIFICATE REQUEST"):
        raise Unreadable("is a certificate request. `openssl req -pubkey` prints its key")
    raise Unreadable("is PEM, but holds no whole key or certificate. Check that no line was lost")


def read(data: bytes) -> PublicKey | PrivateKey | Locked | None:
    """None if it is not one of these structures."""
    if not data.startswith(_SEQUENCE):
        return None
    if encrypted.is_pkcs8(data):
        return Locked(data)
    for oid, kind in _COSTLY_OIDS.items():
        if oid in data:
            raise other_algorithm(kind)
    unsupported = False
    for load in _LOADERS:
        try:
            return _from_loaded(load(data))
        except UnsupportedAlgorithm:
            unsupported = True
        except ValueError, TypeError, InternalError, x509.InvalidVersion:
            continue
    found = ec_structures.read(data)
    if found is None and unsupported:
        raise other_curve("an unknown curve or algorithm, or one given by explicit parameters")
    return found


def _from_loaded(key: object) -> PublicKey | PrivateKey:
    if isinstance(key, ec.EllipticCurvePublicKey):
        return PublicKey(_curve(key.curve), point_of(key))
    if isinstance(key, ec.EllipticCurvePrivateKey):
        curve = _curve(key.curve)
        half = point_of(key.public_key())
        return PrivateKey(curve, scalar_of(curve, key), (half,))
    kinds = (kind for kind, types in _OTHER_ALGORITHMS.items() if isinstance(key, types))
    raise other_algorithm(next(kinds, "another algorithm's"))


def _curve(group: ec.EllipticCurve) -> Curve:
    if curve := curves.find(group.name):
        return curve
    raise other_curve(f"the curve {group.name}")

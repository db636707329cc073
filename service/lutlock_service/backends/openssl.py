"""The NIST curves, by OpenSSL. A scalar becomes a Python integer only to be handed over."""

import os
from functools import cache, lru_cache

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import HashAlgorithm

from lutlock_driver.curves import Curve
from lutlock_driver.openssl import GROUPS, load_point, point_of

_load_point = lru_cache(maxsize=8)(load_point)
"""A peer's point is loaded to check it, and again at once to use it."""


class KeptScalar(bytes):
    """One that will be used again. Loading it costs a multiplication, so that is done once."""

    loaded: ec.EllipticCurvePrivateKey | None = None

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (bytes(self),)


def load_scalar(curve: Curve, scalar: bytes) -> ec.EllipticCurvePrivateKey:
    """Raises `ValueError` unless it is in 1 … n - 1."""
    if not isinstance(scalar, KeptScalar):
        return ec.derive_private_key(int.from_bytes(scalar), GROUPS[curve])
    if scalar.loaded is None:
        scalar.loaded = load_scalar(curve, bytes(scalar))
    return scalar.loaded


def random_scalar(curve: Curve) -> bytes:
    """Rejection sampling. OpenSSL's own would also multiply, which is nearly all of its cost."""
    lowest, order = bytes(curve.size), curve.n.to_bytes(curve.size)
    mask = 0xFF >> -curve.n.bit_length() % 8
    while True:
        scalar = bytes([os.urandom(1)[0] & mask]) + os.urandom(curve.size - 1)
        if lowest < scalar < order:
            return scalar


def uncompressed(curve: Curve, encoded: bytes) -> bytes | None:
    try:
        return point_of(_load_point(curve, encoded))
    except ValueError:
        return None


def public_key(curve: Curve, scalar: bytes) -> bytes:
    return point_of(load_scalar(curve, scalar).public_key())


def shared_x(curve: Curve, scalar: bytes, peer: bytes) -> bytes:
    return load_scalar(curve, scalar).exchange(ec.ECDH(), _load_point(curve, peer))


def sign_ecdsa(
    curve: Curve, scalar: bytes, digest: bytes, hasher: HashAlgorithm, *, random_nonce: bool
) -> bytes:
    """In DER. Unless it is random, the nonce is RFC 6979's, by HMAC with `hasher`."""
    return load_scalar(curve, scalar).sign(digest, _ecdsa(type(hasher), random_nonce))


@cache
def _ecdsa(hasher: type[HashAlgorithm], random_nonce: bool) -> ec.ECDSA:
    return ec.ECDSA(utils.Prehashed(hasher()), deterministic_signing=not random_nonce)


def verify_ecdsa(
    curve: Curve, point: bytes, digest: bytes, hasher: HashAlgorithm, der: bytes
) -> bool:
    try:
        _load_point(curve, point).verify(der, digest, ec.ECDSA(utils.Prehashed(hasher)))
    except InvalidSignature:
        return False
    return True

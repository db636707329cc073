"""The backend that is always there: libsecp256k1 for its curve, and OpenSSL for the others.

It runs on the caller's thread: handing work this short to another would cost more than the work.
"""

from lutlock_driver.curves import SECP256K1, Curve
from lutlock_service.backends import openssl, secp256k1


def random_scalar(curve: Curve) -> bytes:
    return secp256k1.random_scalar() if curve == SECP256K1 else openssl.random_scalar(curve)


def uncompressed(curve: Curve, encoded: bytes) -> bytes | None:
    """The same point uncompressed, or None if it is not on the curve."""
    if curve == SECP256K1:
        return secp256k1.uncompressed(encoded)
    return openssl.uncompressed(curve, encoded)


def public_key(curve: Curve, scalar: bytes) -> bytes:
    """Raises `ValueError` unless the scalar is in 1 … n - 1."""
    return secp256k1.public_key(scalar) if curve == SECP256K1 else openssl.public_key(curve, scalar)


def ecdh(curve: Curve, scalar: bytes, peer: bytes) -> bytes:
    """`x ‖ y` on secp256k1. Elsewhere only x, which is all that OpenSSL gives."""
    if curve == SECP256K1:
        return secp256k1.ecdh(scalar, peer)
    return openssl.shared_x(curve, scalar, peer)

"""OpenSSL's view of the curves and their keys."""

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from lutlock_driver.curves import P192, P224, P256, P384, P521, SECP256K1, Curve

GROUPS: dict[Curve, ec.EllipticCurve] = {
    SECP256K1: ec.SECP256K1(),
    P192: ec.SECP192R1(),
    P224: ec.SECP224R1(),
    P256: ec.SECP256R1(),
    P384: ec.SECP384R1(),
    P521: ec.SECP521R1(),
}


def scalar_of(curve: Curve, key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_numbers().private_value.to_bytes(curve.size)


def load_point(curve: Curve, encoded: bytes) -> ec.EllipticCurvePublicKey:
    """Raises `ValueError` unless it is on the curve."""
    return ec.EllipticCurvePublicKey.from_encoded_point(GROUPS[curve], encoded)


def point_of(key: ec.EllipticCurvePublicKey) -> bytes:
    return key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def is_on_curve(curve: Curve, point: bytes) -> bool:
    try:
        load_point(curve, point)
    except ValueError:
        return False
    return True

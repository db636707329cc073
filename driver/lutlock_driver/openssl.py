"""OpenSSL's view of the curves, by which the device's answers are checked."""

from cryptography.hazmat.primitives.asymmetric import ec

from lutlock_driver.curves import SECP256K1, Curve

GROUPS: dict[Curve, ec.EllipticCurve] = {SECP256K1: ec.SECP256K1()}


def is_on_curve(curve: Curve, point: bytes) -> bool:
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(GROUPS[curve], point)
    except ValueError:
        return False
    return True

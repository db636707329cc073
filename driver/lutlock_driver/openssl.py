"""OpenSSL's view of the curves, by which the device's answers are checked."""

from cryptography.hazmat.primitives.asymmetric import ec

from lutlock_driver.curves import P192, P224, P256, P384, P521, SECP256K1, Curve

GROUPS: dict[Curve, ec.EllipticCurve] = {
    SECP256K1: ec.SECP256K1(),
    P192: ec.SECP192R1(),
    P224: ec.SECP224R1(),
    P256: ec.SECP256R1(),
    P384: ec.SECP384R1(),
    P521: ec.SECP521R1(),
}


def is_on_curve(curve: Curve, point: bytes) -> bool:
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(GROUPS[curve], point)
    except ValueError:
        return False
    return True

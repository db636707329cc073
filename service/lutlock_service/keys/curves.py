"""What the curves are called, and what each may be used for."""

import re

from lutlock_driver.curves import CURVES, P192, P224, P256, P384, P521, SECP256K1, Curve
from lutlock_service.errors import Code, Refusal

BY_NAME = {curve.name: curve for curve in CURVES}
NAMES = ", ".join(BY_NAME)

_ALIASES = {
    alias: curve
    for curve, aliases in {
        SECP256K1: "secp256k1 ansip256k1 k256 p256k",
        P192: "p192 nistp192 secp192r1 prime192v1",
        P224: "p224 nistp224 secp224r1 ansip224r1",
        P256: "p256 nistp256 secp256r1 prime256v1",
        P384: "p384 nistp384 secp384r1 ansip384r1",
        P521: "p521 nistp521 secp521r1 ansip521r1",
    }.items()
    for alias in aliases.split()
}


def find(name: str) -> Curve | None:
    return BY_NAME.get(name) or _ALIASES.get(re.sub(r"[\s_-]", "", name).lower())


def read_curve(name: str) -> Curve:
    if curve := find(name):
        return curve
    raise Refusal(Code.UNSUPPORTED_CURVE, f"That curve is not supported. Use one of {NAMES}.")


def check_strength(curve: Curve, *, allow_p192: bool) -> None:
    """For a private key that is about to be made or imported."""
    if curve == P192 and not allow_p192:
        raise Refusal(
            Code.WEAK_CURVE,
            "P-192 is below 112 bits of strength. Use P-256, or have the operator start the "
            "server with --allow-p192 (LUTLOCK_ALLOW_P192).",
        )


def require_secp256k1(curve: Curve, feature: str) -> None:
    if curve != SECP256K1:
        raise Refusal(
            Code.UNSUPPORTED_CURVE,
            f"{feature} is only for secp256k1, and the key is on {curve.name}.",
        )

"""Reads curves and keys as people send them.

Every backend is given only what has passed through here, so all accept the same inputs.
"""

import re

from cryptography.hazmat.primitives.asymmetric import ec

from lutlock_driver.curves import CURVES, Curve
from lutlock_service.backends import secp256k1
from lutlock_service.errors import Code, Refusal

_CURVES = {curve.name.lower(): curve for curve in CURVES}

_OTHER_CURVES = {
    "P-192": ec.SECP192R1(),
    "P-224": ec.SECP224R1(),
    "P-256": ec.SECP256R1(),
    "P-384": ec.SECP384R1(),
    "P-521": ec.SECP521R1(),
    "brainpoolP256r1": ec.BrainpoolP256R1(),
}
"""Recognised only so that an error can name them."""

_SEPARATORS = re.compile(r"[\s:]")
_COMPRESSED = (b"\x02", b"\x03")
_UNCOMPRESSED = b"\x04"


def read_curve(text: str) -> Curve:
    curve = _CURVES.get(text.strip().lower())
    if curve is None:
        names = ", ".join(curve.name for curve in CURVES)
        raise Refusal(Code.UNSUPPORTED_CURVE, f"That curve is not supported. Use {names}.")
    return curve


def read_private_key(curve: Curve, text: str) -> bytes:
    """A big-endian scalar in 1 … n - 1."""
    scalar = _read_hex(text, "private_key", Code.INVALID_PRIVATE_KEY)
    if len(scalar) != curve.size:
        # Padding would turn a key that was cut short in copying into a different, valid key.
        raise Refusal(
            Code.INVALID_PRIVATE_KEY,
            f"private_key has the wrong length: {len(scalar)} bytes. A {curve.name} key is "
            f"{curve.size} bytes ({2 * curve.size} hex digits), with its leading zeros.",
        )
    if not secp256k1.is_scalar(scalar):
        raise Refusal(
            Code.INVALID_PRIVATE_KEY,
            f"private_key is out of range: it must be above zero and below n, the order of "
            f"{curve.name}.",
        )
    return scalar


def read_public_key(curve: Curve, text: str) -> bytes:
    """A point of the curve, other than infinity, as uncompressed SEC 1."""
    encoded = _read_hex(text, "peer_public_key", Code.INVALID_PUBLIC_KEY)
    if _is_sec1(curve, encoded) and (point := secp256k1.uncompressed(encoded)):
        return point
    raise _diagnose(curve, encoded)


def _read_hex(text: str, field: str, code: Code) -> bytes:
    """Either case, with or without 0x, and with the blanks and colons that tools print."""
    digits = text if text.isalnum() else _SEPARATORS.sub("", text)
    try:
        return bytes.fromhex(digits[2:] if digits.startswith(("0x", "0X")) else digits)
    except ValueError:
        if "-----BEGIN" in text:
            cause = "is PEM, which is not supported"
        elif re.fullmatch("(0[xX])?[0-9a-fA-F]+", digits):
            cause = "has the wrong length: an odd number of digits"
        else:
            cause = "has characters that are not hex digits"
        raise Refusal(code, f"{field} {cause}. Send the whole key as hex.") from None


def _is_sec1(curve: Curve, encoded: bytes) -> bool:
    # Stricter than libsecp256k1, which also takes the hybrid forms 06 and 07.
    if encoded.startswith(_UNCOMPRESSED):
        return len(encoded) == 1 + 2 * curve.size
    return encoded.startswith(_COMPRESSED) and len(encoded) == 1 + curve.size


def _diagnose(curve: Curve, encoded: bytes) -> Refusal:
    sizes = (1 + curve.size, 1 + 2 * curve.size)
    if len(encoded) in (1, *sizes) and not any(encoded.removeprefix(_UNCOMPRESSED) or encoded):
        return Refusal(
            Code.POINT_AT_INFINITY, "peer_public_key is the point at infinity, which is no key."
        )

    other = next((name for name, on in _OTHER_CURVES.items() if _lies_on(on, encoded)), None)
    # Half of all x are on any given curve, so a compressed point proves nothing but its width.
    if other and len(encoded) != 1 + curve.size:
        return Refusal(
            Code.WRONG_CURVE,
            f"peer_public_key is a point on the curve {other}, but the key is on {curve.name}.",
        )
    if _is_sec1(curve, encoded):
        hint = f"It may be a {other} key" if other else "Check that it was copied correctly"
        return Refusal(
            Code.POINT_NOT_ON_CURVE, f"peer_public_key is not on the curve {curve.name}. {hint}."
        )

    cause = "first byte" if len(encoded) in sizes else f"length: {len(encoded)} bytes"
    return Refusal(
        Code.INVALID_PUBLIC_KEY,
        f"peer_public_key has the wrong {cause}. A {curve.name} public key in SEC 1 form is "
        f"{sizes[0]} bytes starting 02 or 03, or {sizes[1]} bytes starting 04.",
    )


def _lies_on(curve: ec.EllipticCurve, encoded: bytes) -> bool:
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(curve, encoded)
    except ValueError:
        return False
    return True

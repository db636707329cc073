"""Points in the form that the service passes around: uncompressed SEC 1, `04 ‖ x ‖ y`."""

import hashlib
from typing import NamedTuple

from lutlock_driver.curves import Curve


class PublicKey(NamedTuple):
    """A point of the curve, other than infinity."""

    curve: Curve
    point: bytes


def coordinates(point: bytes) -> tuple[bytes, bytes]:
    middle = 1 + len(point) // 2
    return point[1:middle], point[middle:]


def compress(x: bytes, y: bytes) -> bytes:
    return bytes([2 | y[-1] & 1]) + x


def fingerprint(point: bytes) -> str:
    return hashlib.sha256(point).hexdigest()


def widen(curve: Curve, number: bytes) -> bytes:
    """A coordinate or a scalar at the curve's width, whatever leading zeros it had."""
    if any(number[: -curve.size]):
        raise ValueError(f"is too long for {curve.name}")
    return number[-curve.size :].rjust(curve.size, b"\0")

"""What a reader may find, other than a public key."""

from typing import NamedTuple

from lutlock_driver.curves import Curve
from lutlock_service.errors import Code
from lutlock_service.keys import curves


class PrivateKey(NamedTuple):
    curve: Curve
    scalar: bytes
    """Big-endian, and as wide as the curve."""
    public_halves: tuple[bytes, ...] = ()
    """The points that came with it."""

    def __repr__(self) -> str:
        return f"<a private key on {self.curve.name}>"


class Locked(NamedTuple):
    """A private key under a passphrase."""

    data: bytes
    dek_info: str | None = None
    """The cipher and IV of OpenSSL's traditional PEM encryption. Without it, `data` is PKCS#8."""


class Unreadable(Exception):  # noqa: N818
    """The message completes a sentence that begins with the field's name."""

    def __init__(self, cause: str, code: Code | None = None) -> None:
        super().__init__(cause)
        self.code = code


def other_algorithm(kind: str) -> Unreadable:
    return Unreadable(f"is {kind} key. Send an elliptic-curve key on one of {curves.NAMES}")


def other_curve(description: str) -> Unreadable:
    return Unreadable(
        f"is a key on {description}. The supported curves are {curves.NAMES}",
        Code.UNSUPPORTED_CURVE,
    )

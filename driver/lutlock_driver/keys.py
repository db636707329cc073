"""The two forms in which a device is given a key. Both are laid out as `layout` says.

A blob is the scalar under ChaCha20-Poly1305, with the four bytes before the nonce as associated
data. A clear key has zeros for its version, origin, nonce and tag, so neither passes as the other.
"""

from dataclasses import dataclass, field
from enum import IntFlag
from typing import ClassVar

from lutlock_driver.commands import TAG_SIZE, Option, Status
from lutlock_driver.curves import CURVES, Curve
from lutlock_driver.errors import Refused

BLOB_VERSION = 1

HEADER = {"version": 1, "curve": 1, "usage": 1, "origin": 1}


def layout(curve: Curve) -> dict[str, int]:
    return {**HEADER, "nonce": 12, "tag": TAG_SIZE, "scalar": curve.size}


def size(curve: Curve) -> int:
    return sum(layout(curve).values())


class Usage(IntFlag):
    ECDH = 1
    SIGN = 2
    RANDOM_NONCES = 4
    """Its ECDSA nonces also take fresh randomness, as in section 3.6 of RFC 6979."""


class Origin(IntFlag):
    """With neither, a key was made in a real device and has never been out of one."""

    IMPORTED = 1
    SIMULATED = 2


@dataclass(frozen=True)
class HostKey:
    """A scalar that the host knows. It crosses the link encrypted, like everything else."""

    curve: Curve
    scalar: bytes = field(repr=False)
    usage: Usage = Usage.ECDH | Usage.SIGN
    option: ClassVar = Option(0)

    @property
    def encoded(self) -> bytes:
        if len(self.scalar) != self.curve.size:
            raise Refused(
                Status.BAD_SCALAR, f"a {self.curve.name} scalar is {self.curve.size} bytes"
            )
        header = bytes([0, self.curve.wire_id, self.usage])
        return header.ljust(size(self.curve) - self.curve.size, b"\0") + self.scalar


@dataclass(frozen=True)
class DeviceKey:
    """A blob. Only a device can tell whether what it says of itself is true."""

    encoded: bytes
    option: ClassVar = Option.WRAPPED

    def __post_init__(self) -> None:
        forms = {(bytes([BLOB_VERSION, curve.wire_id]), size(curve)) for curve in CURVES}
        if (self.encoded[:2], len(self.encoded)) not in forms:
            raise Refused(Status.BAD_KEY, f"this is not a key blob of version {BLOB_VERSION}")

    @property
    def curve(self) -> Curve:
        return CURVES[self.encoded[1]]

    @property
    def usage(self) -> Usage:
        return Usage(self.encoded[2])

    @property
    def origin(self) -> Origin:
        return Origin(self.encoded[3])


Key = HostKey | DeviceKey

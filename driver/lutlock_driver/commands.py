"""What a device can be asked, and how it can answer. The RTL's copy is generated from here.

Integers are big-endian, and as wide as the curve's field.
"""

import struct
from enum import IntEnum

MAX_PAYLOAD = 512
"""Bytes in the payload of a request or a reply."""

RANDOMNESS_SIZE = 32
"""Fresh random bytes that mask the scalar and the coordinates of one command."""

INFO_REPLY = struct.Struct(">HH")
"""The `Profile`, and a mask with the bit `Curve.wire_id` set for each curve that it has."""


class Opcode(IntEnum):
    INFO = 0x01
    """Nothing → `INFO_REPLY`."""
    PUBLIC_KEY = 0x02
    """curve (2 bytes, its wire id), randomness, scalar → x, y of scalar·G."""
    ECDH = 0x03
    """curve (2 bytes, its wire id), randomness, scalar, x, y → x, y of scalar·(x, y)."""


class Status(IntEnum):
    """Only `OK` carries a payload. It is two bits or more away from every other status."""

    OK = 0x5A
    BAD_VERSION = 0x01
    BAD_OPCODE = 0x02
    BAD_LENGTH = 0x03
    BAD_CURVE = 0x04
    BAD_SCALAR = 0x05
    """Not in 1 … n - 1."""
    BAD_POINT = 0x06
    """A coordinate is not below p, or the point is not on the curve."""
    FAULT = 0x07
    """The device's checks on its own work failed."""


class Profile(IntEnum):
    FAST = 1
    MULTI = 2

    @property
    def label(self) -> str:
        """As users type and read it."""
        return self.name.lower()

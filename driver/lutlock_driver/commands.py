"""What a device can be asked, and how it can answer. Its program is assembled from here.

Integers are big-endian, and as wide as the curve's field.
"""

import struct
from enum import IntEnum, IntFlag

MAX_PAYLOAD = 512
"""Bytes in the payload of a request or a reply."""


class Opcode(IntEnum):
    """What a frame asks. These are all that travel in the clear."""

    INFO = 0x01
    """Nothing → `DESCRIPTION`."""
    HELLO = 0x02
    """Act one of the handshake → act two."""
    CONFIRM = 0x03
    """Act three → nothing. A new session replaces the last."""
    SEALED = 0x04
    """nonce, tag, a `Command` encrypted → the same nonce, tag, its answer encrypted."""


NONCE_SIZE = 8
"""Little-endian, as Noise has it. Each must be greater than the session's last, and than zero."""
TAG_SIZE = 16

COMMAND_HEADER = struct.Struct("BB")
"""The `Command` and its `Option`s."""
ANSWER_HEADER = struct.Struct("BB")
"""The `Status`, and for `ECDSA` the recovery id."""


class Command(IntEnum):
    """A key is in one of the two forms of `keys.py`, and names its curve."""

    DESCRIBE = 0x01
    """Nothing → `DESCRIPTION`."""
    ENROL = 0x02
    """unlock secret → the check value of the wrapping key that it gives."""
    UNLOCK = 0x03
    """unlock secret, check value → nothing. It lasts for the session."""
    ZEROISE = 0x04
    """Nothing → nothing."""
    GENERATE = 0x10
    """a clear key, with the host's entropy in place of a scalar → blob, x, y."""
    IMPORT = 0x11
    """a clear key → blob, x, y."""
    PUBLIC_KEY = 0x12
    """key → x, y."""
    ECDH = 0x13
    """key, x, y → x, y of the shared point."""
    ECDSA = 0x14
    """key, the digest as an integer → r, s."""
    SCHNORR = 0x15
    """key, Merkle root (32 bytes), message → signature."""


class Option(IntFlag):
    WRAPPED = 1
    """The key is a blob."""
    TAPROOT = 2
    """`SCHNORR` first tweaks the key, as in BIP-341."""
    SCRIPTS = 4
    """That tweak commits to the Merkle root."""


SECRET_SIZE = 32
"""Of an unlock secret, and of a check value."""
MAX_SCHNORR_MESSAGE = 128

DESCRIPTION = struct.Struct(">BHBB33s")
"""The `Profile`; a mask with the bit `Curve.wire_id` set for each of its curves; `Status.OK`, or
why it has stopped; its `Trait`s; and its identity, a compressed point of secp256k1."""


class Trait(IntFlag):
    SIMULATED = 1
    PROVISIONED = 2
    """It has a root secret. Without one, its identity is new at each start."""
    RESEARCH = 4
    """It runs any program that it is sent, and not in constant time. It must never get a key."""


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
    BAD_HANDSHAKE = 0x08
    NO_SESSION = 0x09
    REPLAYED = 0x0A
    BAD_TAG = 0x0B
    UNPROVISIONED = 0x0C
    BAD_CHECK_VALUE = 0x0D
    LOCKED = 0x0E
    BAD_KEY = 0x0F
    """A blob is not this device's, or has been changed; or a key is not in the form claimed."""
    BAD_USAGE = 0x10
    ZEROISED = 0x11
    """This and those below stop the device: it holds no secret, and answers only `INFO`."""
    NO_ENTROPY = 0x12
    BAD_SELF_TEST = 0x13


class Profile(IntEnum):
    FAST = 1
    MULTI = 2
    NODSP = 3

    @property
    def label(self) -> str:
        """As users type and read it."""
        return self.name.lower()

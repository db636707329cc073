"""What the core can be asked. Only the warden asks it, unless it is used in another design.

A request starts with the curve's wire id (2 bytes) and fresh randomness. The rest is big-endian
integers, each as wide as the curve's field.
"""

import secrets
from enum import IntEnum

from lutlock_driver.curves import Curve

RANDOMNESS_SIZE = 32
"""These bytes mask the scalar and the coordinates of one command."""
OPERANDS_OFFSET = 2 + RANDOMNESS_SIZE


class Opcode(IntEnum):
    LIFT = 0x01
    """x → a y for which (x, y) is on the curve, if there is one. On secp256k1 alone; unchecked."""
    PUBLIC_KEY = 0x02
    """k → x, y of k·G."""
    ECDH = 0x03
    """k, x, y → x, y of k·(x, y)."""
    TWEAK = 0x04
    """k, x, y → x, y of k·G + (x, y). Infinity is a `FAULT`."""
    DIVIDE = 0x05
    """k, a, b, c → (a + b·c) / k mod n. Unchecked: the warden verifies the whole signature."""


SHAPES = {
    Opcode.LIFT: (1, 1),
    Opcode.PUBLIC_KEY: (1, 2),
    Opcode.ECDH: (3, 2),
    Opcode.TWEAK: (3, 2),
    Opcode.DIVIDE: (4, 1),
}
"""How many integers each takes, and how many it gives."""


def request_size(curve: Curve, opcode: Opcode) -> int:
    return OPERANDS_OFFSET + SHAPES[opcode][0] * curve.size


def request(curve: Curve, *operands: int, randomness: bytes | None = None) -> bytes:
    head = curve.wire_id.to_bytes(2) + (randomness or secrets.token_bytes(RANDOMNESS_SIZE))
    return head + b"".join(operand.to_bytes(curve.size) for operand in operands)

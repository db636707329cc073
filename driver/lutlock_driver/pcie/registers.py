"""The card's register window. The RTL's copy is generated from here.

Every access is of one aligned, little-endian 32-bit word. A read changes nothing, and a write
either stores a word or names the next of a count, so either may be repeated.
"""

import struct
from enum import IntEnum
from typing import NamedTuple

from lutlock_driver.frames import QUEUE_DEPTH

SUBSYSTEM_ID = 0x4C4C
"""In the card's configuration space, where it can be checked without touching the window."""

IDENTITY = b"LUTL"
VERSION = 1

WORD = 4
WINDOW_SIZE = 0x4000
SLOTS = QUEUE_DEPTH
"""Buffers in each direction. The one with the number n is in slot n mod SLOTS."""
BUFFER_SIZE = 0x400

COUNTS = 256
"""Buffers are counted modulo this, from 0 in each session."""


class Offset(IntEnum):
    IDENTITY = 0x0000
    VERSION = 0x0004
    STATUS = 0x0008
    SESSION = 0x000C
    """Write the next session's number, to wipe every buffer and count from 0."""
    DOORBELL = 0x0010
    """Write a `TICKET` for one more than has been rung, to hand over a request buffer."""
    RELEASE = 0x0014
    """Write a `TICKET` for one more than has been released, to hand back a reply buffer."""
    LENGTHS = 0x0020
    """A word for each slot: the bytes in its reply buffer."""
    REQUESTS = 0x1000
    REPLIES = 0x2000


class Status(NamedTuple):
    """A byte each. `busy` is 0 or 1, so a working card never reads as all ones here."""

    session: int
    taken: int
    """Request buffers that the card has read and wiped. From -SLOTS, which is its first wipe."""
    filled: int
    """Reply buffers that the card has handed over."""
    busy: int
    """When 0, nothing will change until the host writes."""


TICKET = struct.Struct("<BBxx")
"""The session, and a count."""


def next_session(session: int) -> int:
    """Never 0, which is the session of a card that has just been reset."""
    return session % (COUNTS - 1) + 1


def buffer(ring: Offset, number: int) -> int:
    return ring + number % SLOTS * BUFFER_SIZE

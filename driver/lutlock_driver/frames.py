"""The wire format. The RTL's copy is generated from here.

A frame is a header, a payload padded with a zero to whole 16-bit words, and the CRC-32 of both.
Header fields are big-endian; the CRC goes least significant byte first, as Ethernet's does.
"""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from lutlock_driver.commands import MAX_PAYLOAD

VERSION = 1

REQUEST_MAGIC = 0xA54C
REPLY_MAGIC = 0xA56C
"""Not the request's, so that a port which echoes is not taken for a device."""

SIMULATED_FLAG = 0x0001

QUEUE_DEPTH = 4
"""Requests that a device can hold. A host never has more than this unanswered."""

REQUEST_FIELDS = {"magic": "H", "version": "B", "opcode": "B", "length": "H", "number": "Q"}
REPLY_FIELDS = {
    "magic": "H",
    "version": "B",
    "status": "B",
    "length": "H",
    "flags": "H",
    "cycles": "I",
    "number": "Q",
}
REQUEST_HEADER = struct.Struct(">" + "".join(REQUEST_FIELDS.values()))
REPLY_HEADER = struct.Struct(">" + "".join(REPLY_FIELDS.values()))
CRC = struct.Struct("<I")

FLUSH = bytes(REQUEST_HEADER.size + MAX_PAYLOAD + CRC.size)
"""Ends any frame that the device has half received, and starts none."""


@dataclass(frozen=True)
class Reply:
    number: int
    status: int
    """A `Status`, unless the device is broken or newer than this driver."""
    payload: bytes = field(repr=False)
    cycles: int
    """Clock cycles that the core spent on the command."""
    simulated: bool
    version: int = VERSION


@dataclass(frozen=True)
class Garbled:
    """Something shaped like a reply, with a wrong CRC."""

    number: int


def seal(header: bytes, payload: bytes) -> bytes:
    """Make a frame of a header and its payload."""
    body = header + payload + bytes(len(payload) % 2)
    return body + CRC.pack(zlib.crc32(body))


def encode_request(number: int, opcode: int, payload: bytes) -> bytes:
    if len(payload) > MAX_PAYLOAD:
        raise ValueError(f"a payload holds at most {MAX_PAYLOAD} bytes, not {len(payload)}")
    return seal(REQUEST_HEADER.pack(REQUEST_MAGIC, VERSION, opcode, len(payload), number), payload)


class ReplyDecoder:
    """Finds replies in a stream of bytes, however it is cut up and whatever lies between them."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Reply | Garbled]:
        buffer = self._buffer
        buffer += data
        while len(buffer) >= REPLY_HEADER.size:
            magic, version, status, length, flags, cycles, number = REPLY_HEADER.unpack_from(buffer)
            if magic != REPLY_MAGIC or length > MAX_PAYLOAD:
                del buffer[0]
                continue
            end = REPLY_HEADER.size + length + length % 2
            if len(buffer) < end + CRC.size:
                return
            if CRC.unpack_from(buffer, end) != (zlib.crc32(buffer[:end]),):
                del buffer[0]  # Only one byte: a good frame may begin inside this one.
                yield Garbled(number)
                continue
            payload = bytes(buffer[REPLY_HEADER.size : REPLY_HEADER.size + length])
            del buffer[: end + CRC.size]
            yield Reply(number, status, payload, cycles, bool(flags & SIMULATED_FLAG), version)

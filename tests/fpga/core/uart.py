"""The host's end of the wire: bytes as line levels, one for each clock cycle."""

from lutlock_driver.frames import ReplyDecoder, encode_request
from lutlock_driver.serial_port import BAUD
from lutlock_fpga.simulator.launcher import CLOCK_HZ

IDLE = b"\1"
BIT = CLOCK_HZ // BAUD
BYTE = 10 * BIT

_SYMBOLS = [
    bytes((0x200 | byte << 1) >> cycle // BIT & 1 for cycle in range(BYTE)) for byte in range(256)
]


def levels(data):
    return b"".join(_SYMBOLS[byte] for byte in data)


def request(command, number=1):
    return levels(encode_request(number, *command))


def received(line):
    """Each bit is sampled in its middle. A byte with no stop bit is dropped."""
    data = bytearray()
    start = line.find(0)
    while 0 <= start <= len(line) - BYTE:
        _, *bits, stop = line[start + BIT // 2 : start + BYTE : BIT]
        if stop:
            data.append(sum(bit << place for place, bit in enumerate(bits)))
        start = line.find(0, start + BYTE - BIT // 2)
    return bytes(data)


def replies(line):
    return list(ReplyDecoder().feed(received(line)))

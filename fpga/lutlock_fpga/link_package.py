"""Writes the driver's definition of the wire as the SystemVerilog package `link_pkg`."""

import struct
from collections.abc import Iterator

from lutlock_driver import frames
from lutlock_driver.commands import MAX_PAYLOAD, Status
from lutlock_fpga import systemverilog as sv
from lutlock_fpga.naming import camel

PAYLOAD_WORDS = MAX_PAYLOAD // 2


def render() -> str:
    constants = [
        f"int unsigned MaxPayload = {MAX_PAYLOAD}",
        f"int unsigned QueueDepth = {frames.QUEUE_DEPTH}",
        f"logic [7:0] Version = 8'd{frames.VERSION}",
        f"logic [15:0] RequestMagic = 16'h{frames.REQUEST_MAGIC:04x}",
        f"logic [15:0] ReplyMagic = 16'h{frames.REPLY_MAGIC:04x}",
        f"logic [15:0] SimulatedFlag = 16'h{frames.SIMULATED_FLAG:04x}",
        f"addr_t PayloadAddr = {PAYLOAD_WORDS}",
        *_addresses("Request", frames.REQUEST_FIELDS, "magic", "opcode", "length", "number"),
        *_addresses("Reply", frames.REPLY_FIELDS, "magic", "length", "number"),
    ]
    address = [
        "// A word's place in a frame buffer, where the header lies just below the payload.",
        f"typedef logic [{PAYLOAD_WORDS.bit_length() - 1}:0] addr_t;",
    ]
    header = {name: 8 * _size(code) for name, code in frames.REPLY_FIELDS.items()}
    sections = (
        address,
        (f"localparam {constant};" for constant in constants),
        sv.enum("status", 8, "status", Status),
        sv.struct("reply_header", header),
    )
    return sv.package("link_pkg", __name__, sections)


def _addresses(frame: str, fields: dict[str, str], *names: str) -> Iterator[str]:
    """Where each named field of a header begins."""
    for name in names:
        bytes_to_payload = _size("".join(list(fields.values())[list(fields).index(name) :]))
        yield f"addr_t {frame}{camel(name)}Addr = {(MAX_PAYLOAD - bytes_to_payload) // 2}"


def _size(codes: str) -> int:
    return struct.calcsize(">" + codes)

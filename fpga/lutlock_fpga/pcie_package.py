"""Writes the driver's register map as the SystemVerilog package `pcie_pkg`."""

from lutlock_driver.frames import FLUSH
from lutlock_driver.pcie import registers
from lutlock_driver.pcie.registers import Offset, Status
from lutlock_fpga import systemverilog as sv
from lutlock_fpga.naming import camel


def render() -> str:
    constants = [
        f"logic [31:0] Identity = 32'h{int.from_bytes(registers.IDENTITY, 'little'):08x}",
        f"logic [31:0] MapVersion = {registers.VERSION}",
        f"int unsigned Slots = {registers.SLOTS}",
        f"int unsigned BufferBytes = {registers.BUFFER_SIZE}",
        f"int unsigned LongestRequest = {len(FLUSH)}",
        *(f"offset_t {camel(offset.name)}Offset = 'h{offset:04x}" for offset in Offset),
    ]
    ranges = {"offset": registers.WINDOW_SIZE, "count": registers.COUNTS, "slot": registers.SLOTS}
    words = _bits(registers.BUFFER_SIZE // registers.WORD)
    sections = (
        (f"typedef logic [{_bits(values) - 1}:0] {name}_t;" for name, values in ranges.items()),
        [
            "// A word's place among the buffers of one direction.",
            *sv.struct("buffer_place", {"slot": "slot_t", "word": words}),
        ],
        sv.struct("mailbox_status", dict.fromkeys(reversed(Status._fields), "count_t")),
        [
            "// A design with only a UART uses none of these.",
            "/* verilator lint_off UNUSEDPARAM */",
            *(f"localparam {constant};" for constant in constants),
            "/* verilator lint_on UNUSEDPARAM */",
        ],
    )
    return sv.package("pcie_pkg", __name__, sections)


def _bits(values: int) -> int:
    return (values - 1).bit_length()

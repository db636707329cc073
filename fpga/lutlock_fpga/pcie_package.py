"""Writes the driver's register map as the SystemVerilog package `pcie_pkg`."""

from lutlock_driver.frames import FLUSH
from lutlock_driver.pcie import registers
from lutlock_driver.pcie.registers import Offset, Status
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
    lines = [
        "// Generated from lutlock_driver's pcie/registers.py.",
        "package pcie_pkg;",
        f"  typedef logic [{_top_bit(registers.WINDOW_SIZE)}:0] offset_t;",
        f"  typedef logic [{_top_bit(registers.COUNTS)}:0] count_t;",
        f"  typedef logic [{_top_bit(registers.SLOTS)}:0] slot_t;",
        "  // A word's place among the buffers of one direction.",
        "  typedef struct packed {",
        "    slot_t slot;",
        f"    logic [{_top_bit(registers.BUFFER_SIZE // registers.WORD)}:0] word;",
        "  } buffer_place_t;",
        "  typedef struct packed {",
        *(f"    count_t {name};" for name in reversed(Status._fields)),
        "  } mailbox_status_t;",
        "  // A design with only a UART uses none of these.",
        "  /* verilator lint_off UNUSEDPARAM */",
        *(f"  localparam {constant};" for constant in constants),
        "  /* verilator lint_on UNUSEDPARAM */",
        "endpackage",
    ]
    return "\n".join(lines) + "\n"


def _top_bit(values: int) -> int:
    return (values - 1).bit_length() - 1

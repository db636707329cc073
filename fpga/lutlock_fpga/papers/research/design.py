"""Gathers a research build. Its top is the production `lutlock_device`, around another engine."""

from collections.abc import Iterable
from pathlib import Path

from lutlock_driver.curves import P192
from lutlock_fpga import core_package, design, link_package
from lutlock_fpga import systemverilog as sv
from lutlock_fpga.microcode.assembler import assemble
from lutlock_fpga.microcode.units import WORD_BITS
from lutlock_fpga.naming import camel
from lutlock_fpga.papers import rtl
from lutlock_fpga.papers.research import wire
from lutlock_fpga.papers.research.datapath import ROM_BITS, Datapath
from lutlock_fpga.papers.research.program import ResearchProgram
from lutlock_fpga.papers.units import Kind, Unit

TOP = "lutlock_device"
DEFINE = "RESEARCH"
"""The macro that gives the sequencer its load port."""

_SHARED = "core/sequencer.sv", "core/register_file.sv", "field/integer_unit.sv", f"{TOP}.sv"


def emit(directory: Path, datapath: Datapath) -> list[Path]:
    """Writes what is generated into `directory`, and returns every source in compile order."""
    directory.mkdir(parents=True, exist_ok=True)
    idle = ResearchProgram(datapath, P192)
    idle.stop()
    design.write_memories(directory, assemble(idle))

    units = {"adder": datapath.adder, "multiplier": datapath.multiplier}
    if datapath.divider:
        units["divider"] = datapath.divider
    packages = {
        "core_pkg": sv.package(
            "core_pkg", __name__, [core_package.instruction_set(), _declarations(datapath)]
        ),
        "link_pkg": link_package.render(),
    }
    sockets = {f"paper_{role}": _socket(role, unit, datapath.width) for role, unit in units.items()}
    for name, text in (packages | sockets).items():
        (directory / f"{name}.sv").write_text(text)
    return [
        *(directory / f"{name}.sv" for name in packages),
        *rtl.sources(["product_dealer", *(unit.module for unit in units.values())]),
        *(directory / f"{name}.sv" for name in sockets),
        *design.sources(design.RTL / "link"),
        *design.sources(rtl.FOLDER / "research"),
        *(design.RTL / name for name in _SHARED),
    ]


def _declarations(datapath: Datapath) -> Iterable[str]:
    yield "localparam bit Pauses = 1'b1;"
    yield from sv.integers(
        {
            "limbs": datapath.words,
            "word_bits": WORD_BITS,
            "counter_bits": 1,
            "rom_bits": ROM_BITS,
            "width": datapath.width,
            "multipliers": datapath.multipliers,
            "dividers": datapath.dividers if datapath.divider else 0,
        }
    )
    yield "typedef logic signed [WordBits:0] limb_t;"
    yield f"typedef logic [{datapath.multiplier.value_bits(datapath.width) - 1}:0] value_t;"
    yield from sv.struct("record", wire.RECORD_FIELDS)
    answer = {"read": 1, "write": 1, "address": 8, "data": WORD_BITS, "done": 1, "status": 8}
    yield from sv.struct("answer", answer)
    for opcode in wire.Opcode:
        yield f"localparam logic [7:0] {camel(opcode.name)}Opcode = 8'h{opcode:02x};"
    bits = 8 * len(wire.SELF_DESCRIPTION)
    words = f"logic [{bits // WORD_BITS - 1}:0][WordBits-1:0]"
    yield f"localparam {words} Description = {bits}'h{wire.SELF_DESCRIPTION.hex()};"


def _socket(role: str, unit: Unit, width: int) -> str:
    """The unit as a module with no parameters. Every multiplier gets an `op`, if only to ignore."""
    inputs = {"clk_i": 1, "rst_i": 1, **unit.inputs(width)}
    if unit.kind == Kind.MULTIPLIER:
        inputs.setdefault("op_i", 2)
    ports = [f"input logic [{bits - 1}:0] {port[:-2]}" for port, bits in inputs.items()]
    ports += ["output core_pkg::value_t result", "output logic done"]
    return f"module paper_{role} ({', '.join(ports)});\n  {rtl.instance(unit, width)}\nendmodule\n"

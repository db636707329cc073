"""Runs operations on the RTL of any unit, at any of its widths. One program holds them all."""

import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lutlock_fpga.papers import rtl
from lutlock_fpga.papers.units import UNITS, Unit
from lutlock_fpga.simulator import verilator

TOP = "unit_bench"
HARNESS = Path(__file__).with_name(f"{TOP}.cpp")

# Wide operations stay library calls, and little is optimised: building costs more than running.
_FLAGS = ("-Wall", "-fno-expand", "--x-initial", "unique")
_MAKE = ("-MAKEFLAGS", "OPT_FAST=-Og OPT_GLOBAL=-Og")

_CIRCUITS = {rtl.instance(unit, width): (unit, width) for unit in UNITS for width in unit.widths}
_BITS = max(unit.value_bits(width) for unit, width in _CIRCUITS.values())


@dataclass(frozen=True)
class Operation:
    a: int
    b: int
    modulus: int
    mode: int = 0
    """`subtract_i` or `op_i`, for a unit that has one."""


@dataclass(frozen=True)
class Result:
    value: int
    cycles: int


@cache
def build() -> Path:
    """The bench's program, built on first use. Any warning of Verilator's is a `SimulatorError`."""
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch, f"{TOP}.sv")
        top.write_text(_top())
        sources = [*rtl.sources(unit.module for unit in UNITS), top]
        flags = [*_FLAGS, *_MAKE]
        return verilator.build(TOP, harness=HARNESS, profile=None, sources=sources, flags=flags)


def run(unit: Unit, width: int, operations: Iterable[Operation]) -> list[Result]:
    """Resets the unit once, and gives it each operation in turn."""
    number = list(_CIRCUITS).index(rtl.instance(unit, width))
    lines = (f"{number} {each.mode} {each.a:x} {each.b:x} {each.modulus:x}" for each in operations)
    done = subprocess.run([build()], input="\n".join(lines), capture_output=True, text=True)
    if done.returncode:
        raise verilator.SimulatorError(f"{unit.name} failed at {width} bits. {done.stderr}")
    rows = (line.split() for line in done.stdout.splitlines())
    return [Result(int(value, 16), int(cycles)) for cycles, value in rows]


def _top() -> str:
    return f"""\
module {TOP} (
  input logic clk_i, rst_i, start_i, input logic [1:0] mode_i, input int unit_i,
  input logic [{_BITS - 1}:0] a_i, b_i, modulus_i,
  output logic [{_BITS - 1}:0] result_o, output logic done_o
);
  logic [{_BITS - 1}:0] results[{len(_CIRCUITS)}];
  logic dones[{len(_CIRCUITS)}];
  assign result_o = results[unit_i];
  assign done_o = dones[unit_i];
{"".join(_socket(number, *circuit) for number, circuit in enumerate(_CIRCUITS.values()))}
endmodule
"""


def _socket(number: int, unit: Unit, width: int) -> str:
    """The unit behind registers, on a clock that runs only while it is chosen."""
    loads = " ".join(
        f"{port[:-2]} <= {bits}'({'mode_i' if port in ('subtract_i', 'op_i') else port});"
        for port, bits in unit.inputs(width).items()
    )
    return f"""\
  if (1) begin : g_{unit.name}_{width}
    logic clk, rst, done; logic [{unit.value_bits(width) - 1}:0] result; {rtl.inputs(unit, width)}
    assign clk = clk_i && unit_i == {number};
    always_ff @(posedge clk) begin rst <= rst_i; {loads} end
    {rtl.instance(unit, width)}
    assign results[{number}] = {_BITS}'(result);
    assign dones[{number}] = done;
  end
"""

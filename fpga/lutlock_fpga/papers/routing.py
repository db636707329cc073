"""Routes one unit alone, on the flow that builds the bitstream."""

import hashlib
from dataclasses import asdict
from pathlib import Path

from lutlock_fpga import synthesis
from lutlock_fpga.papers import rtl
from lutlock_fpga.papers.units import COMPARED_WIDTH, Unit

SEED = 1


def fixture(unit: Unit) -> str:
    """A top with few pins and no logic: every input of the unit is a stage of one shift register.

    So paths from the inputs are timed, and the modulus is no constant.
    """
    chain = ", ".join(port[:-2] for port in unit.inputs(COMPARED_WIDTH))
    return f"""\
module fixture (input logic clk, input logic reset, input logic serial, output logic done);
  logic rst;
  {rtl.inputs(unit, COMPARED_WIDTH)}
  (* keep *) logic [{unit.value_bits(COMPARED_WIDTH) - 1}:0] result;
  always_ff @(posedge clk) {{rst, {chain}}} <= {{reset, {_stages(unit)}'({{{chain}, serial}})}};
  {rtl.instance(unit, COMPARED_WIDTH)}
endmodule
"""


def digest(unit: Unit) -> str:
    """Of all the code that the unit's figures depend on. Two units of one circuit share it."""
    words = [word for path in rtl.sources([unit.module]) for word in rtl.code(path)]
    return hashlib.sha256(" ".join([fixture(unit), *words]).encode()).hexdigest()[:16]


def measure(unit: Unit, directory: Path, *, route: bool) -> dict[str, object]:
    """The unit's figures. Unless it is routed, it has an area but no clock."""
    directory.mkdir(parents=True, exist_ok=True)
    top = directory / "fixture.sv"
    top.write_text(fixture(unit))
    sources = [*rtl.sources([unit.module]), top]
    netlist = synthesis.synthesise(directory, top.stem, profile=None, sources=sources)
    figures = synthesis.measure(netlist, seed=SEED, pack_only=not route)
    return asdict(figures) | {
        "flip_flops": figures.flip_flops - _stages(unit) - 1,
        "mhz": figures.mhz if route else None,
        "routed": route,
    }


def _stages(unit: Unit) -> int:
    return sum(unit.inputs(COMPARED_WIDTH).values())

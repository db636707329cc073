"""Synthesises and routes a unit or a research build, on the flow that builds the bitstream."""

import hashlib
import tempfile
from dataclasses import asdict
from pathlib import Path

from lutlock_fpga import synthesis
from lutlock_fpga.papers import rtl
from lutlock_fpga.papers.research import design
from lutlock_fpga.papers.research.datapath import Datapath
from lutlock_fpga.papers.units import COMPARED_WIDTH, Unit

Circuit = Unit | Datapath


def digest(circuit: Circuit) -> str:
    """Of all the code that its figures depend on. Two names for one circuit share it."""
    if isinstance(circuit, Unit):
        words = [_fixture(circuit), *_words(rtl.sources([circuit.module]))]
    else:
        with tempfile.TemporaryDirectory() as scratch:
            words = _words(design.emit(Path(scratch), circuit))
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:16]


def measure(
    circuit: Circuit, directory: Path, *, route: bool, placement: synthesis.Placement
) -> dict[str, object]:
    """Its figures. Unless it is routed, it has an area but no clock."""
    directory.mkdir(parents=True, exist_ok=True)
    if isinstance(circuit, Unit):
        top, fixture_flip_flops = directory / "fixture.sv", _stages(circuit) + 1
        top.write_text(_fixture(circuit))
        sources = [*rtl.sources([circuit.module]), top]
        netlist = synthesis.synthesise(directory, top.stem, profile=None, sources=sources)
    else:
        sources, fixture_flip_flops = design.emit(directory, circuit), 0
        netlist = synthesis.synthesise(
            directory, design.TOP, profile=None, sources=sources, defines=[design.DEFINE]
        )
    figures = synthesis.measure(netlist, placement, pack_only=not route)
    return asdict(figures) | {
        "flip_flops": figures.flip_flops - fixture_flip_flops,
        "mhz": figures.mhz if route else None,
        "routed": route,
    }


def _fixture(unit: Unit) -> str:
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


def _stages(unit: Unit) -> int:
    return sum(unit.inputs(COMPARED_WIDTH).values())


def _words(sources: list[Path]) -> list[str]:
    return [word for path in sources for word in rtl.code(path)]

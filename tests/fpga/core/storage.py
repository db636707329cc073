"""Every flip-flop and memory of the device, as Yosys finds them when it reads the RTL."""

import json
import re
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lutlock_driver.serial_port import BAUD
from lutlock_fpga import design, synthesis
from lutlock_fpga.simulator.launcher import CLOCK_HZ
from tests.fpga.link.echo import BARE_DEVICE

PARAMETERS = {"ClockHz": CLOCK_HZ, "Baud": BAUD}


@dataclass(frozen=True, order=True)
class Storage:
    name: str
    """The path from the top, such as `u_core.u_adder.g_limb[3].sum_q`."""
    bits: int
    words: int = 1

    @property
    def family(self):
        """The name that it shares with its copies in a generate loop."""
        return re.sub(r"\[\d+\]", "", self.name)


@cache
def elaborate(profile, top):
    """The flip-flops, and the memories."""
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        sources = [*design.emit(work / "emitted", profile), BARE_DEVICE]
        names = [Path(shutil.copy(path, work)).name for path in sources]
        shutil.copytree(work / "emitted", work, dirs_exist_ok=True)
        overrides = [f"-G {name}={value}" for name, value in PARAMETERS.items()]
        read = " ".join(["read_slang -j 1 --top", top, *overrides, *names])
        synthesis.run(work, "yosys", "-p", f"{read}; write_json design.json")
        top = json.loads((work / "design.json").read_text())["modules"][top]

    # Nothing has been optimised, so each bit that a cell holds still has its declared name alone.
    held = {bit for cell in top["cells"].values() for bit in cell["connections"].get("Q", ())}
    wires = {name: net["bits"] for name, net in top["netnames"].items() if not net["hide_name"]}
    registers = {name: bits for name, bits in wires.items() if held.issuperset(bits)}
    assert sorted(bit for bits in registers.values() for bit in bits) == sorted(held)
    return (
        sorted(Storage(name, len(bits)) for name, bits in registers.items()),
        sorted(Storage(name, ram["width"], ram["size"]) for name, ram in top["memories"].items()),
    )

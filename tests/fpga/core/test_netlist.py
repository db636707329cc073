"""The device as Yosys maps it to ECP5 cells, simulated cell by cell behind the driver."""

import json
import re
from collections import defaultdict
from pathlib import Path

import pytest

from lutlock_driver import address
from lutlock_driver.channel import Channel
from lutlock_driver.commands import Opcode, Profile
from lutlock_driver.curves import SECP256K1
from lutlock_driver.description import DeviceInfo
from lutlock_driver.openssl import load_point
from lutlock_fpga import synthesis
from lutlock_fpga.simulator import launcher, verilator

from .storage import PARAMETERS

TOP = "lutlock_device"
HARD_BLOCKS = Path(__file__).with_name("hard_blocks.sv")


def gather_buses(cell):
    """Turns pins A0, A1 … into a bus A, and INITVAL_00, INITVAL_01 … into one parameter."""
    buses = defaultdict(dict)
    for pin, (bit,) in cell["connections"].items():
        name, index = re.fullmatch(r"(\D+)(\d*)", pin).groups()
        buses[name][int(index or 0)] = bit
    cell["connections"] = {name: [bus[i] for i in range(len(bus))] for name, bus in buses.items()}
    del cell["port_directions"]
    parameters = cell["parameters"]
    if rows := sorted((name for name in parameters if name.startswith("INITVAL_")), reverse=True):
        parameters["INITVAL"] = "".join(parameters.pop(row) for row in rows)
    cell["type"] += "_buses"


def assert_nothing_redundant_was_merged(module):
    """The warden's two copies, and its three votes, must each have flip-flops of their own."""
    cells = module["cells"].values()
    held = {cell["connections"]["Q"][0] for cell in cells if cell["type"] == "TRELLIS_FF"}

    def flip_flops(part):
        nets = (net for name, net in module["netnames"].items() if part in name)
        return held & {bit for net in nets for bit in net["bits"]}

    first, second = flip_flops("g_copy[0]"), flip_flops("g_copy[1]")
    inputs = len(first & second)  # Chiefly the request's opcode and length.
    assert inputs < 32 < min(len(first), len(second)) // 100
    assert len(flip_flops("].vote_q")) >= 3


def simulator_of_netlist(work):
    top = json.loads(synthesis.synthesise(work, TOP, parameters=PARAMETERS).read_text())["modules"]
    assert_nothing_redundant_was_merged(top[TOP])
    for cell in top[TOP]["cells"].values():
        if cell["type"] in ("DP16KD", "MULT18X18D"):
            gather_buses(cell)
    (work / "cells.json").write_text(json.dumps({"modules": {TOP: top[TOP]}}))
    script = [
        "read_json cells.json",
        "read_verilog -nowb +/lattice/common_sim.vh +/lattice/ccu2c_sim.vh",
        f"hierarchy -top {TOP}; proc; flatten; opt_expr; opt_clean -purge; splitnets",
        "rename -hide",
        "write_verilog -noattr cells.v",
    ]
    synthesis.run(work, "yosys", "-p", "; ".join(script))
    return verilator.build(
        TOP,
        harness=launcher.HARNESS,
        profile=None,
        sources=[work / "cells.v", HARD_BLOCKS],
        flags=[
            *launcher.harness_flags(launcher.CLOCK_HZ),
            *("-Wno-fatal", "-Wno-lint", "-MAKEFLAGS", "OPT_FAST=-O0 VM_PARALLEL_BUILDS=1"),
        ],
    )


@pytest.mark.netlist
@pytest.mark.anyio
async def test_the_netlist_passes_its_self_test_and_answers_as_the_rtl_does(tmp_path):
    """The self-test's one answer rests on every unit of the warden and of the core."""
    replies = []
    for program in (simulator_of_netlist(tmp_path), launcher.build()):
        with launcher.run(program) as simulator:
            channel = Channel(address.parse(simulator.url).open(), deadline=3600)
            replies.append(await channel.call(Opcode.INFO, b""))
            channel.end("the test is over")
    netlist, rtl = replies
    info = DeviceInfo.read(netlist.payload)
    assert (info.profile, info.simulated, netlist.cycles) == (Profile.FAST, False, rtl.cycles)
    assert load_point(SECP256K1, info.identity)

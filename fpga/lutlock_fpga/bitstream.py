"""Builds the ULX3S bitstreams, and records the profile's figures."""

import json
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from lutlock_driver.commands import Opcode, Profile, Status
from lutlock_driver.curves import Curve
from lutlock_driver.device import operands
from lutlock_fpga import design, floorplan, profiles, synthesis
from lutlock_fpga.microcode.assembler import Image, assemble
from lutlock_fpga.programs import fast
from lutlock_fpga.simulator import bench
from lutlock_fpga.simulator.verilator import SimulatorError

BOARD = design.RTL.parent / "boards" / "ulx3s"
RESULTS = design.RTL.parent / "results.json"


@dataclass(frozen=True)
class Flow:
    clock_mhz: int
    seeds: Mapping[str, int]
    """nextpnr's seed for each revision of the board. One that meets timing is pinned."""
    plan: floorplan.Plan


FLOWS = {
    Profile.FAST: Flow(100, {"ulx3s_v20": 1, "ulx3s_v316": 1}, floorplan.karatsuba()),
    Profile.MULTI: Flow(55, {"ulx3s_v20": 1, "ulx3s_v316": 1}, floorplan.lanes()),
}


def build(directory: Path, profile: Profile) -> dict[str, object]:
    """Routes every revision, and returns the figures of the slowest."""
    flow = FLOWS[profile]
    clock = flow.clock_mhz
    netlist = synthesis.synthesise(
        directory,
        BOARD.name,
        profile=profile,
        sources=sorted(BOARD.glob("*.sv")),
        parameters={"ClockMhz": clock},
    )
    netlist.write_text(floorplan.place(netlist.read_text(), BOARD.name, flow.plan))

    def route(revision: str) -> synthesis.Routed:
        bitstream = directory / f"{revision}.bit"
        routed = synthesis.route(
            netlist, BOARD / f"{revision}.lpf", bitstream, seed=flow.seeds[revision]
        )
        print(f"{bitstream} runs at {clock} MHz, and meets timing up to {routed.mhz}")
        return routed

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        slowest = min(pool.map(route, flow.seeds), key=lambda routed: routed.mhz)
    return {"clock_mhz": clock, **asdict(slowest)}


def cycles(profile: Profile) -> dict[str, object]:
    """Whole commands on the RTL, by the core's own counter. Any valid operands give the same."""

    def count(image: Image, curve: Curve, opcode: Opcode) -> int:
        peer = curve.generator if opcode == Opcode.ECDH else None
        payload = operands(curve, (2).to_bytes(curve.size), peer)
        [result] = bench.run(bench.build(profile), image, [(opcode, payload)])
        if result.status != Status.OK:
            raise SimulatorError(f"The core answered {opcode.name} with {result.status.name}.")
        return result.cycles

    shipped, curves = profiles.image(profile), profiles.BUILDS[profile].curves
    by_curve = {
        curve.name: {
            "ecdh_cycles": count(shipped, curve, Opcode.ECDH),
            "keygen_cycles": count(shipped, curve, Opcode.PUBLIC_KEY),
        }
        for curve in curves
    }
    figures: dict[str, object] = {**by_curve[curves[0].name], "curves": by_curve}
    if profile == Profile.FAST:
        unblinded = assemble(fast.build(shipped.units, blinded=False))
        figures["unblinded_cycles"] = count(unblinded, curves[0], Opcode.ECDH)
    return figures


def record(profile: Profile, figures: dict[str, object]) -> None:
    results = json.loads(RESULTS.read_text())
    results["profiles"][profile.label] = figures
    RESULTS.write_text(json.dumps(results, indent=2, sort_keys=True) + "\n")

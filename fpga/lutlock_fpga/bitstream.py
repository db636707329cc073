"""Builds the ULX3S bitstreams, and records the profile's figures."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from lutlock_driver.commands import RANDOMNESS_SIZE, Opcode, Profile, Status
from lutlock_driver.curves import SECP256K1
from lutlock_fpga import design, profiles, synthesis
from lutlock_fpga.microcode.assembler import Image, assemble
from lutlock_fpga.programs import commands
from lutlock_fpga.simulator import bench
from lutlock_fpga.simulator.verilator import SimulatorError

BOARD = design.RTL.parent / "boards" / "ulx3s"
RESULTS = design.RTL.parent / "results.json"

CLOCK_MHZ = {Profile.FAST: 100}
SEEDS = {Profile.FAST: {"ulx3s_v20": 1, "ulx3s_v316": 1}}
"""nextpnr's seed for each revision of the board. One that meets timing is pinned."""


def build(directory: Path, profile: Profile) -> dict[str, float]:
    """Routes every revision, and returns the figures of the slowest."""
    clock = CLOCK_MHZ[profile]
    netlist = synthesis.synthesise(
        directory,
        BOARD.name,
        profile=profile,
        sources=sorted(BOARD.glob("*.sv")),
        parameters={"ClockMhz": clock},
    )

    def route(revision: str) -> synthesis.Routed:
        bitstream = directory / f"{revision}.bit"
        routed = synthesis.route(
            netlist, BOARD / f"{revision}.lpf", bitstream, seed=SEEDS[profile][revision]
        )
        print(f"{bitstream} runs at {clock} MHz, and meets timing up to {routed.mhz}")
        return routed

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        slowest = min(pool.map(route, SEEDS[profile]), key=lambda routed: routed.mhz)
    return {"clock_mhz": clock, **asdict(slowest)}


def cycles(profile: Profile) -> dict[str, int]:
    """Whole commands on the RTL, by the core's own counter. Any valid operands give the same."""
    curve = SECP256K1
    key = curve.wire_id.to_bytes(2) + os.urandom(RANDOMNESS_SIZE) + (2).to_bytes(curve.size)
    exchange = key + curve.gx.to_bytes(curve.size) + curve.gy.to_bytes(curve.size)

    def count(image: Image, opcode: Opcode, payload: bytes) -> int:
        [result] = bench.run(bench.build(profile), image, [(opcode, payload)])
        if result.status != Status.OK:
            raise SimulatorError(f"The core answered {opcode.name} with {result.status.name}.")
        return result.cycles

    shipped = profiles.image(profile)
    unblinded = assemble(commands.build(shipped.units, blinded=False))
    return {
        "ecdh_cycles": count(shipped, Opcode.ECDH, exchange),
        "keygen_cycles": count(shipped, Opcode.PUBLIC_KEY, key),
        "unblinded_cycles": count(unblinded, Opcode.ECDH, exchange),
    }


def record(profile: Profile, figures: dict[str, float]) -> None:
    results = json.loads(RESULTS.read_text())
    results["profiles"][profile.name.lower()] = figures
    RESULTS.write_text(json.dumps(results, indent=2, sort_keys=True) + "\n")

"""Builds the ULX3S bitstreams, and records the profile's figures."""

import json
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from lutlock_driver.commands import Profile
from lutlock_fpga import design, floorplan, provisioning, root_store, synthesis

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
    Profile.NODSP: Flow(50, {"ulx3s_v20": 1, "ulx3s_v316": 1}, {}),
}


def build(directory: Path, profile: Profile) -> dict[str, object]:
    """Routes every revision, and returns the figures of the slowest."""
    flow = FLOWS[profile]
    clock = flow.clock_mhz
    directory.mkdir(parents=True, exist_ok=True)
    (directory / provisioning.WIRING).write_text(root_store.placeholder(provisioning.WIRING))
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
        # Only a real bitstream can show that synthesis left both memories where ecpbram finds them.
        provisioning.provision(bitstream.read_bytes(), bytes(root_store.ROOT_SIZE))
        print(f"{bitstream} runs at {clock} MHz, and meets timing up to {routed.mhz}")
        return routed

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        slowest = min(pool.map(route, flow.seeds), key=lambda routed: routed.mhz)
    return {"clock_mhz": clock, **asdict(slowest)}


def record(profile: Profile, figures: dict[str, object]) -> None:
    results = json.loads(RESULTS.read_text())
    results["profiles"][profile.label] = figures
    RESULTS.write_text(json.dumps(results, indent=2, sort_keys=True) + "\n")

"""The entries under `designs` in fpga/results.json, which are also the cache of routing."""

import json
import os
import random
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from pathlib import Path
from statistics import mean
from typing import Any

from lutlock_driver.curves import P256
from lutlock_fpga.bitstream import RESULTS
from lutlock_fpga.papers import bench, routing
from lutlock_fpga.papers.configurations import CONFIGURATIONS, ROUTED, Configuration, typical_scalar
from lutlock_fpga.papers.plan_compiler import generator_multiple
from lutlock_fpga.papers.research import device
from lutlock_fpga.papers.units import BY_NAME, COMPARED_WIDTH, Unit
from lutlock_fpga.simulator.verilator import SimulatorError
from lutlock_fpga.synthesis import Placement

Designs = dict[str, dict[str, Any]]

DESIGNS: dict[str, Unit | Configuration] = {**BY_NAME, **CONFIGURATIONS}

SAMPLES = 100
"""Of random operands, for the mean of a unit's latency that varies."""

_FIGURES = "routed", "mhz", "luts", "flip_flops", "multipliers", "rams"


def recorded() -> Designs:
    designs: Designs = json.loads(RESULTS.read_text()).get("designs", {})
    return designs


def describe(design: Unit | Configuration) -> dict[str, object]:
    """All of an entry that needs no synthesis. Its cycles are counted on the RTL."""
    return {
        "paper": design.paper,
        "constant_time": design.constant_time,
        "reported": asdict(design.reported),
        **(_count_unit(design) if isinstance(design, Unit) else _count_configuration(design)),
    }


def simulate() -> Iterator[tuple[str, dict[str, Any]]]:
    """Runs every design, and records each one's cycles before it starts on the next."""
    for name, design in DESIGNS.items():
        yield name, _record(name, describe(design))


def synthesise(directory: Path, *, route: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    """Measures each circuit that has changed, once for all the designs that share it."""
    sharing: dict[str, list[str]] = {}
    for name, design in DESIGNS.items():
        sharing.setdefault(routing.digest(_circuit(design)), []).append(name)
    before = recorded()

    def figures(digest: str) -> dict[str, object]:
        names = sharing[digest]
        routed = route and any(name in BY_NAME or name in ROUTED for name in names)
        for entry in before.values():
            if entry.get("sources") == digest and (entry["routed"] or not routed):
                return {name: entry[name] for name in _FIGURES}
        placement = next((ROUTED[name] for name in names if name in ROUTED), Placement())
        circuit = _circuit(DESIGNS[names[0]])
        return routing.measure(circuit, directory / names[0], route=routed, placement=placement)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        # The longest first, so that no core is left idle at the end.
        order = sorted(sharing, key=lambda each: not set(sharing[each]) & set(ROUTED))
        jobs = {pool.submit(figures, digest): digest for digest in order}
        for job in as_completed(jobs):
            if not job.exception():
                for name in sharing[jobs[job]]:
                    yield name, _record(name, job.result() | {"sources": jobs[job]})
    for job in jobs:
        job.result()  # A failure is raised only now, so that it costs no other's work.


def _circuit(design: Unit | Configuration) -> routing.Circuit:
    return design if isinstance(design, Unit) else design.datapath


def _count_unit(unit: Unit) -> dict[str, object]:
    rng = random.Random(0)
    operations = [
        bench.Operation(rng.randrange(P256.p), rng.randrange(P256.p), P256.p)
        for _ in range(1 if unit.constant_time else SAMPLES)
    ]
    cycles = mean(each.cycles for each in bench.run(unit, COMPARED_WIDTH, operations))
    return {"scope": "unit", "cycles": round(cycles)}


def _count_configuration(configuration: Configuration) -> dict[str, object]:
    curve = configuration.curve
    scalar = typical_scalar(curve)
    with device.simulated(configuration.datapath) as simulated:
        outcome = configuration.multiply(simulated, scalar)
    if tuple(outcome.outputs) != generator_multiple(curve, scalar):
        raise SimulatorError(f"{configuration.name} disagrees with OpenSSL.")
    return {"scope": "configuration", "curve": curve.name, "cycles": outcome.cycles}


def _record(name: str, fields: dict[str, object]) -> dict[str, Any]:
    results = json.loads(RESULTS.read_text())
    entry: dict[str, Any] = results.setdefault("designs", {}).setdefault(name, {})
    entry |= fields
    RESULTS.write_text(json.dumps(results, indent=2, sort_keys=True) + "\n")
    return entry

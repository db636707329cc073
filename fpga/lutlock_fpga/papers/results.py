"""The units' entries under `designs` in fpga/results.json, which are also the cache of routing."""

import json
import random
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import mean
from typing import Any

from lutlock_driver.curves import P256
from lutlock_fpga.bitstream import RESULTS
from lutlock_fpga.papers import bench, routing
from lutlock_fpga.papers.units import COMPARED_WIDTH, UNITS, Unit

Designs = dict[str, dict[str, Any]]

SAMPLES = 100
"""Of random operands, for the mean of a latency that varies."""


def recorded() -> Designs:
    designs: Designs = json.loads(RESULTS.read_text()).get("designs", {})
    return designs


def describe(unit: Unit) -> dict[str, object]:
    """All of an entry that needs no synthesis. Its cycles are counted on the RTL."""
    rng = random.Random(0)
    operations = [
        bench.Operation(rng.randrange(P256.p), rng.randrange(P256.p), P256.p)
        for _ in range(1 if unit.constant_time else SAMPLES)
    ]
    return {
        "paper": unit.paper,
        "scope": "unit",
        "cycles": round(mean(each.cycles for each in bench.run(unit, COMPARED_WIDTH, operations))),
        "constant_time": unit.constant_time,
        "reported": asdict(unit.reported),
        "sources": routing.digest(unit),
    }


def refresh(directory: Path, *, route: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    """Brings each unit's entry up to date, and records it before it starts on the next."""
    for unit in UNITS:
        description = describe(unit)
        known = [
            entry
            for entry in recorded().values()
            if entry["sources"] == description["sources"] and (entry["routed"] or not route)
        ]
        if known:
            figures = max(known, key=lambda entry: entry["routed"])
        else:
            figures = routing.measure(unit, directory / unit.name, route=route)
        entry = figures | description

        results = json.loads(RESULTS.read_text())
        results.setdefault("designs", {})[unit.name] = entry
        RESULTS.write_text(json.dumps(results, indent=2, sort_keys=True) + "\n")
        yield unit.name, entry

"""The generated parts of docs/papers.md: its tables and its chart."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lutlock_fpga.bitstream import RESULTS
from lutlock_fpga.papers import chart
from lutlock_fpga.papers.configurations import CONFIGURATIONS, ROUTED, Configuration
from lutlock_fpga.papers.results import DESIGNS, Designs
from lutlock_fpga.papers.units import UNITS, Paper, Reported, Unit

PAGE = RESULTS.parent.parent / "docs" / "papers.md"
CHART = PAGE.with_suffix(".svg")

_COLOURS = dict(zip(Paper, ["#0b62a4", "#c2410c", "#15803d", "#7e22ce", "#9f1239"], strict=True))
_OURS = "#111111"

_RANKINGS = (
    ("li_ssmm", "li_imm"),
    ("li_ssmmcsa", "li_imm"),
    ("li_montgomery", "li_imm"),
    ("li_ssmm", "li_montgomery"),
    ("li_ssmmpre", "li_ssmm"),
    ("li_ssmmcsa", "li_ssmm"),
    ("hossain_montgomery", "hossain_interleaved"),
    ("islam_design_2", "islam_design_1"),
    ("li_projective_ssmm", "li_jacobian_ssmm"),
    ("ananyi_narrow_jacobian", "ananyi_narrow_affine"),
)
"""Pairs that one paper measures on one chip, the faster first."""

_NOISE = 0.1
"""A smaller difference in speed than this may be the placer's luck."""


def render(designs: Designs) -> dict[Path, str]:
    """What the page and the chart should hold. A table stands between comments with its name."""
    profiles = _profiles()
    tables = {
        "units": _units(designs),
        "configurations": _configurations(designs, profiles),
        "rankings": _rankings(designs),
    }
    page = re.sub(
        r"(<!-- (\w+) -->\n).*?(<!-- /\2 -->)",
        lambda match: match[1] + tables[match[2]] + match[3],
        PAGE.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    return {
        PAGE: page,
        CHART: chart.draw([each for each in _panels(designs, profiles) if each.points]),
    }


def _profiles() -> Designs:
    """Each of ours as an entry, for a whole ECDH command at 256 bits."""
    entries = {}
    for name, figures in json.loads(RESULTS.read_text())["profiles"].items():
        curve = "P-256" if "P-256" in figures["curves"] else "secp256k1"
        ours = {"curve": curve, "routed": True, "constant_time": True}
        entries[name] = figures | ours | {"cycles": figures["curves"][curve]["ecdh_cycles"]}
    return entries


def _label(design: Unit | Configuration) -> str:
    if isinstance(design, Configuration):
        return design.name
    return f"{design.paper.title()} {design.title}"


def _microseconds(figures: Mapping[str, Any]) -> float:
    return float(figures["cycles"] / figures["mhz"])


def _panels(designs: Designs, profiles: Designs) -> Iterator[chart.Panel]:
    def points(names: Iterable[str], *, in_cycles: bool = False) -> Iterator[chart.Point]:
        for name in names:
            design, entry = DESIGNS.get(name), designs.get(name) or profiles[name]
            label = _label(design) if design else f"Lutlock {name}"
            if in_cycles:
                label = label.removeprefix("li_").removeprefix("ananyi_")  # Alone in their panels.
            elif entry["multipliers"]:
                label += f", {entry['multipliers']} DSPs"
            if in_cycles or entry["routed"]:
                time = entry["cycles"] if in_cycles else _microseconds(entry)
                colour = _COLOURS[design.paper] if design else _OURS
                yield chart.Point(label, time, entry["luts"], colour, entry["constant_time"])

    for title, names in (
        ("Whole designs: at 256 bits, but for Wu's", [*ROUTED, *profiles]),
        ("Bit-serial multipliers", [unit.name for unit in UNITS if unit.bit_serial]),
        ("The other units", [unit.name for unit in UNITS if not unit.bit_serial]),
    ):
        yield chart.Panel(title, "microseconds", [*points(names)])
    for papers in ((Paper.LI,), (Paper.HOSSAIN, Paper.ISLAM, Paper.WU), (Paper.ANANYI,)):
        names = [name for name, each in CONFIGURATIONS.items() if each.paper in papers]
        title = f"Every configuration: {', '.join(paper.title() for paper in papers)}"
        yield chart.Panel(title, "cycles", [*points(names, in_cycles=True)])


def _units(designs: Designs) -> str:
    def row(unit: Unit) -> list[str]:
        entry = designs[unit.name]
        return [
            _label(unit),
            unit.kind.value,
            unit.latency.formula if unit.latency else "**varies**",
            *_speed(entry, 1),
            *(f"{entry[name]:,}" for name in ("luts", "flip_flops", "multipliers")),
            _quote(unit.reported),
        ]

    heads = "Unit", "Gives", "Latency", "Cycles", "MHz", "µs", "LUTs", "Flip-flops", "Multipliers"
    return _table([*heads, "In its paper"], map(row, UNITS))


def _configurations(designs: Designs, profiles: Designs) -> str:
    def row(label: str, entry: Mapping[str, Any], paper: Reported | None = None) -> list[str]:
        return [
            label,
            entry["curve"],
            *_speed(entry, 1000),
            *(f"{entry[name]:,}" for name in ("luts", "multipliers")),
            "yes" if entry["constant_time"] else "no",
            _quote(paper) if paper else "",
            f"{entry['cycles'] / paper.cycles:.2f}" if paper and paper.cycles else "",
        ]

    rows = [row(f"**Lutlock `{name}`**", entry) for name, entry in profiles.items()]
    rows += [
        row(f"`{name}`", designs[name], each.reported) for name, each in CONFIGURATIONS.items()
    ]
    heads = "Design", "Curve", "Cycles", "MHz", "ms", "LUTs", "Multipliers", "Constant time"
    return _table([*heads, "In its paper", "Cycles over the paper's"], rows)


def _speed(entry: Mapping[str, Any], microseconds: int) -> list[str]:
    """Cycles, clock, and the time in units of so many microseconds."""
    cycles = f"{entry['cycles']:,}"
    if not entry["routed"]:
        return [cycles, "synthesised only", ""]
    return [cycles, f"{entry['mhz']:.1f}", f"{_microseconds(entry) / microseconds:.2f}"]


def _quote(paper: Reported) -> str:
    parts = (
        paper.cycles and f"{paper.cycles:,} cycles",
        paper.mhz and f"{paper.mhz} MHz",
        paper.area,
    )
    return ", ".join(each for each in parts if each)


def _rankings(designs: Designs) -> str:
    def row(faster: str, slower: str) -> list[str]:
        first, second = designs[faster], designs[slower]
        theirs = _microseconds(second["reported"]) / _microseconds(first["reported"])
        claim = [_label(DESIGNS[faster]), _label(DESIGNS[slower]), f"{theirs:.2f}"]
        if not (first["routed"] and second["routed"]):
            return [*claim, "", "not routed"]
        ours = _microseconds(second) / _microseconds(first)
        verdict = "level" if abs(ours - 1) < _NOISE else "holds" if ours > 1 else "reversed"
        return [*claim, f"{ours:.2f}", verdict]

    heads = "The speed of", "Over that of", "In the paper", "Here", "The order"
    return _table(heads, (row(*pair) for pair in _RANKINGS))


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(cells)} |\n" for cells in (heads, *rows))
    return "".join([head, "|---" * len(heads) + "|\n", *body])

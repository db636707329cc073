"""The generated parts of docs/papers.md: its tables and its chart."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lutlock_fpga.bitstream import RESULTS
from lutlock_fpga.papers import chart
from lutlock_fpga.papers.results import Designs
from lutlock_fpga.papers.units import UNITS, Paper, Unit

PAGE = RESULTS.parent.parent / "docs" / "papers.md"
CHART = PAGE.with_suffix(".svg")

_COLOURS = dict(zip(Paper, ["#0b62a4", "#c2410c", "#15803d", "#7e22ce", "#9f1239"], strict=True))

_RANKINGS = (
    ("li_ssmm", "li_imm"),
    ("li_ssmmcsa", "li_imm"),
    ("li_montgomery", "li_imm"),
    ("li_ssmm", "li_montgomery"),
    ("li_ssmmpre", "li_ssmm"),
    ("li_ssmmcsa", "li_ssmm"),
    ("hossain_montgomery", "hossain_interleaved"),
    ("islam_design_2", "islam_design_1"),
)
"""Pairs that one paper measures on one chip, the faster first."""

_NOISE = 0.1
"""A smaller difference in speed than this may be the placer's luck."""


def render(designs: Designs) -> dict[Path, str]:
    """What the page and the chart should hold. A table stands between comments with its name."""
    tables = {"units": _units(designs), "rankings": _rankings(designs)}
    page = re.sub(
        r"(<!-- (\w+) -->\n).*?(<!-- /\2 -->)",
        lambda match: match[1] + tables[match[2]] + match[3],
        PAGE.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    routed = [unit for unit in UNITS if designs[unit.name]["routed"]]
    panels = {
        "Bit-serial multipliers": [_point(each, designs) for each in routed if each.bit_serial],
        "The other units": [_point(each, designs) for each in routed if not each.bit_serial],
    }
    return {PAGE: page, CHART: chart.draw({title: each for title, each in panels.items() if each})}


def _label(unit: Unit) -> str:
    return f"{unit.paper.title()} {unit.title}"


def _microseconds(figures: Mapping[str, Any]) -> float:
    return float(figures["cycles"] / figures["mhz"])


def _point(unit: Unit, designs: Designs) -> chart.Point:
    entry = designs[unit.name]
    label = _label(unit) + (f", {entry['multipliers']} DSPs" if entry["multipliers"] else "")
    colour = _COLOURS[unit.paper]
    return chart.Point(label, _microseconds(entry), entry["luts"], colour, unit.constant_time)


def _units(designs: Designs) -> str:
    def row(unit: Unit) -> list[str]:
        entry, paper = designs[unit.name], unit.reported
        quoted = [paper.cycles and f"{paper.cycles:,} cycles", paper.mhz and f"{paper.mhz} MHz"]
        return [
            _label(unit),
            unit.kind.value,
            unit.latency.formula if unit.latency else "**varies**",
            f"{entry['cycles']:,}",
            f"{entry['mhz']:.1f}" if entry["routed"] else "synthesised only",
            f"{_microseconds(entry):.2f}" if entry["routed"] else "",
            *(f"{entry[name]:,}" for name in ("luts", "flip_flops", "multipliers")),
            ", ".join(each for each in (*quoted, paper.area) if each),
        ]

    heads = "Unit", "Gives", "Latency", "Cycles", "MHz", "µs", "LUTs", "Flip-flops", "Multipliers"
    return _table([*heads, "In its paper"], map(row, UNITS))


def _rankings(designs: Designs) -> str:
    labels = {unit.name: _label(unit) for unit in UNITS}

    def row(faster: str, slower: str) -> list[str]:
        first, second = designs[faster], designs[slower]
        theirs = _microseconds(second["reported"]) / _microseconds(first["reported"])
        claim = [labels[faster], labels[slower], f"{theirs:.2f}"]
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

"""Finds the units' sources, and writes the SystemVerilog that instantiates one."""

import re
from collections.abc import Iterable
from pathlib import Path

from lutlock_fpga import design
from lutlock_fpga.papers.units import Unit

FOLDER = design.RTL / "papers"
SHIPPED = design.RTL / "field" / "units"
"""Those that a profile uses too."""


def code(path: Path) -> list[str]:
    """A source's words, with neither its comments nor its layout."""
    return re.findall(r"\w+|\S", re.sub("//.*", "", path.read_text()))


def sources(modules: Iterable[str]) -> list[Path]:
    """Those modules and all that they use, in compile order. Each file is named for its content."""
    files = {path.stem: path for folder in (FOLDER, SHIPPED) for path in folder.rglob("*.sv")}
    found: set[str] = set()
    wanted = set(modules)
    while wanted:
        found |= wanted
        wanted = {word for name in wanted for word in code(files[name]) if word in files} - found
    return sorted((files[name] for name in found), key=design.compile_order)


def instance(unit: Unit, width: int) -> str:
    """The unit, on signals that are named as its ports are, less the `_i` or `_o`."""
    settings = ", ".join(f".{name}({value})" for name, value in unit.settings(width).items())
    ports = ["clk_i", "rst_i", *unit.inputs(width), "result_o", "done_o"]
    return f"{unit.module} #({settings}) u_unit ({', '.join(f'.{p}({p[:-2]})' for p in ports)});"


def inputs(unit: Unit, width: int) -> str:
    """The declarations of those signals, for all inputs but the clock and the reset."""
    return " ".join(f"logic [{n - 1}:0] {port[:-2]};" for port, n in unit.inputs(width).items())

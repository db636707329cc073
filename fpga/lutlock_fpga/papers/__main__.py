"""Measures the papers' designs, or runs one of them on its simulated RTL."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from lutlock_driver.curves import CURVES, SECP256K1
from lutlock_driver.errors import DeviceFailure
from lutlock_fpga.microcode.graph import CompileError
from lutlock_fpga.papers import report, results, thesis
from lutlock_fpga.papers.configurations import CONFIGURATIONS
from lutlock_fpga.papers.research import device
from lutlock_fpga.simulator.verilator import SimulatorError
from lutlock_fpga.synthesis import SynthesisError

_CURVES = {curve.name: curve for curve in CURVES if curve != SECP256K1}
"""Those that Ananyi's multiplier can reduce by."""


def measure(arguments: argparse.Namespace) -> None:
    """Run every design, measure those that have changed, and rewrite docs/papers.md."""
    for name, entry in results.simulate():
        print(f"{name}: {entry['cycles']:,} cycles", flush=True)
    directory = report.PAGE.parent.parent / "build" / "papers"
    print(f"A circuit that has changed takes up to half an hour, in {directory}.", flush=True)
    for name, entry in results.synthesise(directory, route=not arguments.synthesise_only):
        clock = f"{entry['mhz']} MHz" if entry["routed"] else "synthesised only"
        print(f"{name}: {entry['luts']:,} LUTs, {clock}", flush=True)
    for path, text in report.render(results.recorded()).items():
        path.write_text(text, encoding="utf-8")
        print(f"Wrote {path}")


def multiply(arguments: argparse.Namespace) -> None:
    """Multiply the generator on one configuration. Never give it a real key."""
    configuration = CONFIGURATIONS[arguments.configuration]
    with device.simulated(configuration.datapath) as simulated:
        outcome = configuration.multiply(simulated, arguments.scalar)
    _show(dict(zip("xy", outcome.outputs, strict=True)), outcome.cycles)


def assemble(arguments: argparse.Namespace) -> None:
    """Run a program in the notation of Ananyi's thesis, on Ananyi's units."""
    source = arguments.file.read_text(encoding="utf-8-sig")
    curve, values = _CURVES[arguments.curve], dict(arguments.values)
    for name, value in arguments.values:
        if value != values[name]:
            raise ValueError(f"{name} is given two values")
    with device.simulated(CONFIGURATIONS["ananyi_jacobian_p256"].datapath) as simulated:
        _show(*thesis.run(simulated, curve, source, values, arguments.show))


def _show(values: dict[str, int], cycles: int) -> None:
    print(
        *(f"{name} = {value:x}" for name, value in values.items()), f"{cycles:,} cycles", sep="\n"
    )


def hexadecimal(text: str) -> int:
    return int(text, 16)


def assignment(text: str) -> tuple[str, int]:
    name, value = text.split("=")
    return name, hexadecimal(value)


def names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m lutlock_fpga.papers", description=__doc__)
    commands = parser.add_subparsers(required=True)
    parsers = {}
    for command in (measure, multiply, assemble):
        parsers[command] = commands.add_parser(command.__name__, help=command.__doc__)
        parsers[command].set_defaults(command=command)
    parsers[measure].add_argument(
        "--synthesise-only", action="store_true", help="find a changed circuit's area, but no clock"
    )
    parsers[multiply].add_argument("configuration", choices=CONFIGURATIONS, metavar="CONFIGURATION")
    parsers[multiply].add_argument("scalar", type=hexadecimal, metavar="HEX")
    parsers[assemble].add_argument("file", type=Path)
    parsers[assemble].add_argument("values", nargs="+", type=assignment, metavar="NAME=HEX")
    parsers[assemble].add_argument("--curve", choices=_CURVES, default="P-256")
    parsers[assemble].add_argument(
        "--show", type=names, default=(), metavar="A,B", help="by default, all that it writes"
    )
    arguments = parser.parse_args(words)
    try:
        arguments.command(arguments)
    except (
        SynthesisError,
        SimulatorError,
        CompileError,
        DeviceFailure,
        ValueError,
        OSError,
    ) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

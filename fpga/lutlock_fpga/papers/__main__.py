"""Measures each unit that has changed, and rewrites the tables and chart of docs/papers.md."""

import argparse
import sys

from lutlock_fpga.papers import report, results
from lutlock_fpga.simulator.verilator import SimulatorError
from lutlock_fpga.synthesis import SynthesisError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lutlock_fpga.papers", description=__doc__)
    parser.add_argument(
        "--synthesise-only", action="store_true", help="find a changed unit's area, but no clock"
    )
    route = not parser.parse_args().synthesise_only
    directory = report.PAGE.parent.parent / "build" / "papers"

    print(f"A unit that has changed takes up to some minutes, in {directory}.", flush=True)
    try:
        for name, entry in results.refresh(directory, route=route):
            clock = f"{entry['mhz']} MHz" if entry["routed"] else "synthesised only"
            print(f"{name}: {entry['cycles']} cycles, {entry['luts']} LUTs, {clock}", flush=True)
    except (SynthesisError, SimulatorError) as error:
        sys.exit(str(error))
    for path, text in report.render(results.recorded()).items():
        path.write_text(text, encoding="utf-8")
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()

"""Lints the design of every profile with all of Verilator's warnings.

Run as `python -m lutlock_fpga.simulator.lint ARGUMENT...`, naming a top and any further sources.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from lutlock_driver.commands import Profile
from lutlock_fpga import design
from lutlock_fpga.simulator import verilator


def main() -> None:
    for profile in Profile:
        with tempfile.TemporaryDirectory() as scratch:
            files = design.emit(Path(scratch), profile)
            if subprocess.call([verilator.find(), "--lint-only", "-Wall", *files, *sys.argv[1:]]):
                sys.exit(f"The {profile.label} profile has warnings.")


if __name__ == "__main__":
    main()

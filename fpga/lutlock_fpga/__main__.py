"""What `make bitstream` and `make core` run. Both need a checkout."""

import argparse
import sys
from pathlib import Path

from lutlock_driver.commands import Profile
from lutlock_fpga import bitstream, cycle_counts, export
from lutlock_fpga.simulator.verilator import SimulatorError
from lutlock_fpga.synthesis import SynthesisError


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lutlock_fpga")
    parser.add_argument("product", choices=["bitstream", "core"])
    parser.add_argument("profile", choices=[profile.label for profile in Profile])
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    profile, directory = Profile[arguments.profile.upper()], arguments.directory

    if arguments.product == "core":
        export.export(directory, profile)
        print(f"The core is written. To run its example:\n  cd {directory}\n  {export.RUN_EXAMPLE}")
        return
    print(
        f"Synthesising and routing into {directory}. This takes a quarter of an hour.", flush=True
    )
    try:
        figures = {**cycle_counts.measure(profile), **bitstream.build(directory, profile)}
    except (SynthesisError, SimulatorError) as error:
        sys.exit(str(error))
    bitstream.record(profile, figures)
    print(f"Recorded in {bitstream.RESULTS}: {figures}")


if __name__ == "__main__":
    main()

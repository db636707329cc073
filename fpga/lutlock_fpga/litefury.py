"""Writes the design for a LiteFury or Acorn card into a folder, from which Vivado builds it.

Run from a checkout, as `python -m lutlock_fpga.litefury PROFILE DIRECTORY [--root FILE]`.
"""

import argparse
import shutil
import sys
from pathlib import Path

from lutlock_driver.commands import Profile
from lutlock_driver.pcie.registers import SUBSYSTEM_ID
from lutlock_fpga import design, root_store

BOARD = design.RTL.parent / "boards" / "litefury"

CLOCK_MHZ = {Profile.FAST: 100, Profile.MULTI: 50, Profile.NODSP: 50}
"""Each must divide the 1,000 MHz of the card's PLL."""


def export(directory: Path, profile: Profile, root: bytes | None = None) -> list[str]:
    """Returns the names of the sources, in compile order."""
    sources = [*design.emit(directory, profile), *sorted(BOARD.glob("*.sv"))]
    if root is not None:
        directory.chmod(0o700)  # Vivado's products will hold the secret too.
        (directory / root_store.FILE).write_text(root_store.contents(root))
    for path in (*sources, BOARD / "litefury.xdc", BOARD / "build.tcl"):
        if path.parent != directory:
            shutil.copy(path, directory)
    names = [path.name for path in sources]
    (directory / "settings.tcl").write_text(
        f"set clock_mhz {CLOCK_MHZ[profile]}\n"
        f"set subsystem_id {SUBSYSTEM_ID:04X}\n"
        f"set sources {{{' '.join(names)}}}\n"
    )
    return names


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lutlock_fpga.litefury")
    parser.add_argument("profile", choices=[profile.label for profile in CLOCK_MHZ])
    parser.add_argument("directory", type=Path)
    parser.add_argument(
        "--root",
        type=Path,
        metavar="FILE",
        help="the root.key of `lutlock device provision --state DIR`",
    )
    arguments = parser.parse_args()
    try:
        root = arguments.root and arguments.root.read_bytes()
        export(arguments.directory, Profile[arguments.profile.upper()], root)
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    print(f"To build it:\n  vivado -mode batch -source {arguments.directory / 'build.tcl'}")


if __name__ == "__main__":
    main()

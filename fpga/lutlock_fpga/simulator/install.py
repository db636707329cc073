"""Puts Verilator into this Python environment, unless it is at hand. Needs no root.

Run as `python -m lutlock_fpga.simulator.install`. It takes the distribution's own build where apt
has one that is new enough, since that is small, and otherwise conda-forge's.
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lutlock_fpga.simulator import verilator

HOME = Path(sys.prefix) / "verilator"


def main() -> None:
    try:
        verilator.find()
    except verilator.SimulatorError:
        if not (_from_apt() or _from_conda_forge()):
            sys.exit(
                "Neither apt nor conda could supply Verilator 5. Install it, or micromamba, and "
                "try again: https://verilator.org/guide/latest/install.html"
            )


def _from_apt() -> bool:
    if not shutil.which("apt-get"):
        return False
    print(f"Installing Verilator from your distribution's archive into {HOME}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        # Package lists of our own: the system's may be stale, and only root can update them.
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={scratch}", f"-oDir::Cache={scratch}"]
        # Run by root, apt fetches as a user of its own, who can write only here.
        downloads = Path(scratch, "partial")
        downloads.mkdir()
        downloads.parent.chmod(0o755)
        for step in (["update"], ["download", "verilator"]):
            if subprocess.call([*apt, *step], cwd=downloads):
                return False
        package = next(downloads.glob("verilator_[5-9].*.deb"), None)
        if package is None or subprocess.call(["dpkg-deb", "--extract", package, HOME]):
            return False
    _expose(HOME / "usr")
    return True


def _from_conda_forge() -> bool:
    conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if conda is None:
        return False
    print(f"Installing Verilator from conda-forge into {HOME}", flush=True)
    channel = ["--override-channels", "--channel", "conda-forge"]
    if subprocess.call([conda, "create", "-qy", "--prefix", HOME, *channel, "verilator>=5"]):
        return False
    _expose(HOME)
    return True


def _expose(prefix: Path) -> None:
    """Make a `verilator` command that finds its own files and, from conda, its own compiler."""
    programs, root = (shlex.quote(str(prefix / path)) for path in ("bin", "share/verilator"))
    command = verilator.SCRIPTS / "verilator"
    command.write_text(
        f'#!/bin/sh\nPATH={programs}:$PATH VERILATOR_ROOT={root} exec verilator_bin "$@"\n'
    )
    command.chmod(0o755)


if __name__ == "__main__":
    main()

"""Compiles RTL and a C++ harness into a program, once for each content of its sources.

An entry appears in the cache by one rename, so an interrupted build leaves none. Builders of one
entry take turns, so only the first does the work.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs

import lutlock_driver
from lutlock_driver.commands import Profile

SCRIPTS = Path(sysconfig.get_path("scripts"))
"""This Python environment's programs. Searched first, whether it is activated or not."""

_FLAGS = ("--cc", "--exe", "--build", "-j", "0", "--no-MMD", "-O3", "-MAKEFLAGS", "OPT_FAST=-O3")
_CPP = (
    "-CFLAGS",
    "-std=c++23",
    "-MAKEFLAGS",
    "VM_PARALLEL_BUILDS=0",
    "--output-split-cfuncs",
    "2000",
)
"""One file of short functions compiles soonest: the standard's headers take seconds for each."""
_DEFINITIONS = ("commands", "curves", "frames", "keys", "session", "pcie/registers")
"""The driver's modules that the design is generated from."""
_USERS_OF_THE_DESIGN = (
    *("papers", "simulator", "__main__.py", "bitstream.py", "cycle_counts.py", "export.py"),
    *("floorplan.py", "litefury.py", "provisioning.py", "synthesis.py"),
)


class SimulatorError(Exception):
    """The simulator cannot be built or started. The message says what to do."""


def find() -> str:
    """The path of Verilator."""
    program = shutil.which("verilator", path=os.pathsep.join([str(SCRIPTS), *os.get_exec_path()]))
    if program is None:
        raise SimulatorError(
            "The simulated device needs Verilator 5, make and a C++ compiler, and Verilator was "
            "not found. Get it with `sudo apt-get install verilator`, with `conda install -c "
            f"conda-forge verilator`, or without root by `{sys.executable} -m "
            "lutlock_fpga.simulator.install`."
        )
    return program


def build(
    top: str,
    *,
    harness: Path,
    profile: Profile | None = Profile.FAST,
    sources: Sequence[Path] = (),
    parameters: Mapping[str, int | str] | None = None,
    flags: Sequence[str] = (),
) -> Path:
    """Return the program. Run it from its own directory, which holds its ROM images.

    It is made of the design for `profile` (of none, for None) and then `sources`, which may include
    C++ headers for the harness, and memories' contents.
    """
    verilator = find()
    sources = [*sources, *sorted(harness.parent.glob("*.h"))]  # What harnesses share.
    options = [*_FLAGS, *_CPP, "--top-module", top, "-o", top, *flags]
    options += [f"-G{name}={value}" for name, value in (parameters or {}).items()]
    settings = repr((_run([verilator, "--version"]), options, profile))

    def cache_entry() -> Path:
        digest = hashlib.sha256(settings.encode())
        for path in (harness, *sources, *(_design_inputs() if profile else ())):
            digest.update(hashlib.sha256(path.name.encode() + b"\0" + path.read_bytes()).digest())
        cache = platformdirs.user_cache_path("lutlock", ensure_exists=True)
        return cache / f"{top}-{digest.hexdigest()[:20]}"

    while not (entry := cache_entry()).exists():
        # The work is not done in the cache: Verilator's makefiles fail on a path with a space.
        with entry.with_suffix(".lock").open("w") as lock, TemporaryDirectory() as work:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if entry.exists():
                break
            print(f"Building {top} with Verilator, once, into {entry}", file=sys.stderr)
            files = _emit(work, profile) if profile else []
            files += [shutil.copy(path, work) for path in (*sources, harness)]
            compiled = (file for file in files if not file.endswith((".h", ".hex")))
            _run([verilator, *options, *compiled], work)
            if cache_entry() == entry:  # Else a source was edited meanwhile.
                _publish([Path(work, "obj_dir", top), *Path(work).glob("*.hex")], entry)
    return entry / top


def _emit(directory: str, profile: Profile) -> list[str]:
    """In a new process, since this one may hold older generators than those that were hashed."""
    script = (
        "import pathlib, lutlock_driver.commands as commands, lutlock_fpga.design as design\n"
        f"print(*design.emit(pathlib.Path.cwd(), commands.Profile.{profile.name}), sep='\\n')"
    )
    return _run([sys.executable, "-c", script], directory).splitlines()


def _design_inputs() -> list[Path]:
    """What the design is made from. Hashing these is far quicker than compiling the microcode."""
    from lutlock_fpga import design  # Late, so that a server with no simulator never loads it.

    generators, driver = Path(design.__file__).parent, Path(lutlock_driver.__file__).parent
    definitions = [driver / f"{name}.py" for name in _DEFINITIONS]
    definitions.append(generators / "papers" / "units.py")
    found = sorted([*design.RTL.rglob("*.sv"), *generators.rglob("*.py")])
    apart = design.RTL / "papers", *(generators / name for name in _USERS_OF_THE_DESIGN)
    return [*(path for path in found if not any(map(path.is_relative_to, apart))), *definitions]


def _publish(products: Sequence[Path], entry: Path) -> None:
    staging = entry.with_suffix(".partial")
    staging.mkdir(exist_ok=True)
    for product in products:
        shutil.copy(product, staging)
    staging.rename(entry)


def _run(command: Sequence[str], directory: str | None = None) -> str:
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    if done.returncode:
        raise SimulatorError(
            f"The build failed. It needs Verilator 5, make and a C++ compiler.\n{done.stderr}"
        )
    return done.stdout

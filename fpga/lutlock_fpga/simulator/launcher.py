"""Starts the simulated device."""

import contextlib
import ctypes
import os
import signal
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from lutlock_driver.commands import Profile
from lutlock_driver.pcie.registers import WINDOW_SIZE
from lutlock_driver.serial_port import BAUD
from lutlock_fpga import root_store
from lutlock_fpga.simulator import ports, verilator
from lutlock_fpga.simulator.ports import Bus
from lutlock_fpga.simulator.verilator import SimulatorError

__all__ = [
    "URLS",
    "Bus",
    "Simulator",
    "SimulatorError",
    "become",
    "build",
    "child",
    "harness_flags",
    "run",
]

HARNESS = Path(__file__).with_name("pty_bridge.cpp")
PCIE_HARNESS = Path(__file__).with_name("axi_bridge.cpp")
PCIE_HARNESS_FLAGS = ("--prefix", "Vdevice", "-CFLAGS", f"-DWINDOW_SIZE={WINDOW_SIZE}")

CLOCK_HZ = 4 * BAUD
"""The slowest clock that the UART can work with, which leaves the fewest cycles to simulate."""

TAMPER = signal.SIGUSR1
"""Presses the board's button."""

URLS = {"sim": Profile.FAST} | {f"sim:{profile.label}": profile for profile in Profile}
"""What stands in place of a device's URL to ask for a simulator."""

_MFD_CLOEXEC = 1


@dataclass(frozen=True)
class Simulator:
    url: str
    process: subprocess.Popen[bytes]

    def cycles(self) -> int:
        """How often its clock has ticked. Only for one that is `free_running`."""
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        os.write(self.process.stdin.fileno(), b"?")
        return int(self.process.stdout.readline())


def harness_flags(clock_hz: float) -> list[str]:
    """What Verilator needs in order to build `HARNESS` for a device with this clock."""
    return ["--prefix", "Vdevice", "-CFLAGS", f"-DCLOCKS_PER_BIT={clock_hz / BAUD}"]


def build(
    profile: Profile = Profile.FAST, *, bus: Bus = Bus.UART, clock_hz: int = CLOCK_HZ
) -> Path:
    """The simulator's program, built on first use. Raises `SimulatorError`."""
    if bus == Bus.PCIE:
        top, harness, flags, parameters = "lutlock_pcie", PCIE_HARNESS, [*PCIE_HARNESS_FLAGS], {}
    else:
        top, harness, flags = "lutlock_device", HARNESS, harness_flags(clock_hz)
        parameters = {"ClockHz": clock_hz, "Baud": BAUD}
    return verilator.build(
        top,
        harness=harness,
        profile=profile,
        parameters={**parameters, "Simulated": "1'b1"},
        # A Verilator newer than ours may know new warnings, which must not stop a user.
        flags=[*flags, "-Wno-fatal"],
    )


def child(
    profile: Profile = Profile.FAST, *, bus: Bus = Bus.UART, root: bytes | None = None
) -> contextlib.AbstractContextManager[Simulator]:
    """A simulated device that lasts for a `with` block, and never outlives this process.

    Without a `root` secret it is unprovisioned.
    """
    return run(build(profile, bus=bus), bus=bus, root=root)


@contextlib.contextmanager
def run(
    program: Path, *, bus: Bus = Bus.UART, root: bytes | None = None, free_running: bool = False
) -> Iterator[Simulator]:
    """Like `child`, for any program that was built around the harness of `bus`."""
    with _handover(program, bus, root) as (directory, (line, port, *others)):
        # Its standard input is its lifeline: the kernel closes our end however we die. A session of
        # its own keeps Ctrl-C from it, so that we can finish what is in flight.
        process = subprocess.Popen(
            [program, str(line), "--while-stdin", *["--free-running"] * free_running],
            cwd=directory,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if free_running else None,
            pass_fds=(line, port, *others),
            start_new_session=True,
        )
    with process:
        try:
            yield Simulator(bus.url(ports.path(process.pid, port)), process)
        finally:
            process.kill()


def become(
    program: Path, link: Path, *, bus: Bus = Bus.UART, root: bytes | None = None
) -> NoReturn:
    """Turn this process into the simulated device, with its port linked at `link`."""
    with _handover(program, bus, root) as (directory, (line, port, *others)):
        try:
            if link.is_symlink() and not link.exists():  # Left by an earlier run.
                link.unlink()
            link.symlink_to(ports.path(os.getpid(), port))
        except OSError as error:
            raise SimulatorError(f"Cannot make a link at {link}: {error.strerror}.") from error
        for descriptor in (line, port, *others):
            os.set_inheritable(descriptor, True)
        os.chdir(directory)
        os.execl(program, program, str(line))


@contextlib.contextmanager
def _handover(program: Path, bus: Bus, root: bytes | None) -> Iterator[tuple[Path, list[int]]]:
    """The directory to start `program` in, and its descriptors: the bus's two, then any others."""
    descriptors, directory = [*bus.open()], program.parent
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [TAMPER])
    try:
        if root is not None:
            descriptors.append(memory := memory_file(root_store.FILE))
            os.write(memory, root_store.contents(root).encode())
            directory = _with_root_from(memory, directory)
        yield directory, descriptors
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for descriptor in descriptors:
            os.close(descriptor)


def memory_file(name: str, flags: int = _MFD_CLOEXEC) -> int:
    """conda's builds of Python have no `os.memfd_create`."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), flags)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def _with_root_from(descriptor: int, build: Path) -> Path:
    """A folder of links to the build's memories; the root's is to the reader's own descriptor.

    So the secret is in no file system, and one folder serves any number of devices.
    """
    folder = build / f"root-from-{descriptor}"
    folder.mkdir(exist_ok=True)
    targets = {memory.name: f"../{memory.name}" for memory in build.glob("*.hex")}
    for name, target in (targets | {root_store.FILE: f"/proc/self/fd/{descriptor}"}).items():
        with contextlib.suppress(FileExistsError):
            (folder / name).symlink_to(target)
    return folder

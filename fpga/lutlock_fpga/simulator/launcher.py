"""Starts the simulated device.

Its port is named by way of /proc, so that the name dies with the process. A name in /dev/pts would
pass to the next terminal that someone opens, where a driver that is reconnecting would find it.
"""

import contextlib
import os
import subprocess
import tty
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from lutlock_driver.commands import Profile
from lutlock_driver.serial_port import BAUD
from lutlock_fpga.simulator import verilator
from lutlock_fpga.simulator.verilator import SimulatorError

__all__ = [
    "URLS",
    "Simulator",
    "SimulatorError",
    "become",
    "build",
    "child",
    "harness_flags",
    "run",
]

HARNESS = Path(__file__).with_name("pty_bridge.cpp")

CLOCK_HZ = 4 * BAUD
"""The slowest clock that the UART can work with, which leaves the fewest cycles to simulate."""

URLS = {"sim": Profile.FAST} | {f"sim:{profile.label}": profile for profile in Profile}
"""What stands in place of a device's URL to ask for a simulator."""


@dataclass(frozen=True)
class Simulator:
    url: str
    process: subprocess.Popen[bytes]


def harness_flags(clock_hz: float) -> list[str]:
    """What Verilator needs in order to build `HARNESS` for a device with this clock."""
    return ["--prefix", "Vdevice", "-CFLAGS", f"-DCLOCKS_PER_BIT={clock_hz / BAUD}"]


def build(profile: Profile = Profile.FAST, *, clock_hz: int = CLOCK_HZ) -> Path:
    """The simulator's program, built on first use. Raises `SimulatorError`."""
    return verilator.build(
        "lutlock_device",
        harness=HARNESS,
        profile=profile,
        parameters={"ClockHz": clock_hz, "Baud": BAUD, "Simulated": "1'b1"},
        # A Verilator newer than ours may know new warnings, which must not stop a user.
        flags=[*harness_flags(clock_hz), "-Wno-fatal"],
    )


def child(profile: Profile = Profile.FAST) -> contextlib.AbstractContextManager[Simulator]:
    """A simulated device that lasts for a `with` block, and never outlives this process."""
    return run(build(profile))


@contextlib.contextmanager
def run(program: Path) -> Iterator[Simulator]:
    """Like `child`, for any program that was built around `HARNESS`."""
    line, port = _open_terminal()
    try:
        # Its standard input is its lifeline: the kernel closes our end however we die. A session of
        # its own keeps Ctrl-C from it, so that we can finish what is in flight.
        process = subprocess.Popen(
            [program, str(line), "--while-stdin"],
            cwd=program.parent,
            stdin=subprocess.PIPE,
            pass_fds=(line, port),
            start_new_session=True,
        )
    finally:
        os.close(line)
        os.close(port)
    with process:
        try:
            yield Simulator(f"serial://{_port_path(process.pid, port)}", process)
        finally:
            process.kill()


def become(program: Path, link: Path) -> NoReturn:
    """Turn this process into the simulated device, with its port linked at `link`."""
    line, port = _open_terminal()
    try:
        if link.is_symlink() and not link.exists():  # Left by an earlier run.
            link.unlink()
        link.symlink_to(_port_path(os.getpid(), port))
    except OSError as error:
        raise SimulatorError(f"Cannot make a link at {link}: {error.strerror}.") from error
    os.set_inheritable(line, True)
    os.set_inheritable(port, True)
    os.chdir(program.parent)
    os.execl(program, program, str(line))


def _open_terminal() -> tuple[int, int]:
    """The device's end and the host's. The device holds both, so that hosts can come and go."""
    line, port = os.openpty()
    tty.setraw(port)
    os.set_blocking(line, False)
    return line, port


def _port_path(pid: int, port: int) -> Path:
    return Path(f"/proc/{pid}/fd/{port}")

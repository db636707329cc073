"""The ends of a simulated device's bus: a pseudo-terminal for a UART, and a socket for PCIe.

Each comes as two descriptors, both for the device to hold: the one that it serves, and one that a
host opens by way of /proc. Such a name dies with the process. A name in /dev/pts would pass to the
next terminal that someone opens, where a driver that is reconnecting would find it.
"""

import os
import socket
import tty
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory

from lutlock_driver.pcie import simulated


class Bus(StrEnum):
    UART = "uart"
    PCIE = "pcie"

    def url(self, path: Path) -> str:
        return f"{simulated.SCHEME if self == Bus.PCIE else 'serial://'}{path}"

    def open(self) -> tuple[int, int]:
        line, port = _open_socket() if self == Bus.PCIE else _open_terminal()
        os.set_blocking(line, False)
        return line, port


def path(pid: int, port: int) -> Path:
    return Path(f"/proc/{pid}/fd/{port}")


def _open_terminal() -> tuple[int, int]:
    line, port = os.openpty()
    tty.setraw(port)
    return line, port


def _open_socket() -> tuple[int, int]:
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with TemporaryDirectory() as folder:
        listener.bind(f"{folder}/port")
        port = os.open(f"{folder}/port", os.O_PATH)
    listener.listen()
    return listener.detach(), port

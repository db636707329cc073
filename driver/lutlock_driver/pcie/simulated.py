"""`pcie+sim://PATH`: the window of the simulated card, whose AXI port is behind a Unix socket.

Each message is an `ACCESS`. For a write the words follow it; for a read they come back as one.
"""

import asyncio
import contextlib
import errno
import os
import socket
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lutlock_driver.errors import DeviceFailure
from lutlock_driver.pcie.card_file import IN_USE
from lutlock_driver.pcie.mailbox import Mailbox
from lutlock_driver.pcie.registers import BUFFER_SIZE

SCHEME = "pcie+sim://"

ACCESS = struct.Struct("=II")
"""The offset, and the number of bytes to read."""

_ADVICE: dict[int | None, str] = {
    errno.ENOENT: "no simulator is running there",
    errno.ECONNREFUSED: "that is not the link of `lutlock sim --bus pcie`",
    errno.EADDRINUSE: IN_USE,
    errno.EAGAIN: "the simulator is not answering",
}


@dataclass(frozen=True)
class SimulatedAddress:
    path: Path

    @classmethod
    def parse(cls, url: str) -> Self:
        if url == SCHEME:
            raise ValueError(f"{url!r} is not a device URL like {SCHEME}/tmp/lutlock")
        return cls(Path(url.removeprefix(SCHEME)))

    def open(self) -> Mailbox:
        return Mailbox(SimulatedWindow(self.path))


class SimulatedWindow:
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        with contextlib.ExitStack() as stack:
            kind = socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK
            self._socket = stack.enter_context(socket.socket(socket.AF_UNIX, kind))
            try:
                node = os.open(path, os.O_PATH)
                stack.callback(os.close, node)
                # A socket's file cannot be locked, so an abstract name for its inode is the lock.
                found = os.fstat(node)
                self._socket.bind(f"\0lutlock/{found.st_dev}/{found.st_ino}")
                self._socket.connect(f"/proc/self/fd/{node}")  # An address holds only a short path.
            except OSError as error:
                reason = _ADVICE.get(error.errno, error.strerror)
                raise DeviceFailure(f"cannot open {path}: {reason}") from error
            self._held = stack.pop_all()
        self._readable = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._socket.fileno(), self._on_readable)
        self._answer = b""

    async def read(self, offset: int, size: int) -> bytes:
        self._send(ACCESS.pack(offset, size))
        await self._readable.wait()
        self._readable.clear()
        if len(self._answer) != size:
            raise DeviceFailure(f"{self.name} has vanished")
        return self._answer

    def write(self, offset: int, data: bytes) -> None:
        self._send(ACCESS.pack(offset, 0) + data)

    def close(self) -> None:
        self._loop.remove_reader(self._socket.fileno())
        self._held.close()

    def _send(self, message: bytes) -> None:
        try:
            self._socket.send(message)
        except OSError as error:
            raise DeviceFailure(f"{self.name} has vanished") from error

    def _on_readable(self) -> None:
        try:
            self._answer = self._socket.recv(BUFFER_SIZE)
        except OSError:
            self._answer = b""
        if not self._answer:  # It has hung up, and would be readable for ever.
            self._loop.remove_reader(self._socket.fileno())
        self._readable.set()

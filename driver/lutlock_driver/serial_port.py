"""The transport to a device on a UART: a board's USB port, or the simulator's pseudo-terminal."""

import asyncio
import contextlib
import errno
import os
import re
import termios
from dataclasses import dataclass
from typing import Self

import serial

from lutlock_driver.errors import DeviceFailure
from lutlock_driver.frames import FLUSH

BAUD = 3_000_000
"""The board's rate, and the fastest that its USB chip has."""

_URL = re.compile(r"serial://(?P<path>[^?]+)(\?baud=(?P<baud>[1-9][0-9]{0,8}))?")
_ADVICE: dict[int | None, str] = {
    errno.ENOENT: "there is no such port",
    errno.ENXIO: "it is not a serial port; for `lutlock sim --bus pcie`, use pcie+sim://",
    errno.EACCES: "permission denied; join the group that owns the port",
    errno.EWOULDBLOCK: "another program is using it",
}


@dataclass(frozen=True)
class SerialAddress:
    path: str
    baud: int = BAUD

    @classmethod
    def parse(cls, url: str) -> Self:
        match = _URL.fullmatch(url)
        if match is None:
            raise ValueError(f"{url!r} is not a device URL like serial:///dev/ttyUSB0?baud={BAUD}")
        return cls(match["path"], int(match["baud"] or BAUD))

    def open(self) -> SerialPort:
        return SerialPort(self)


class SerialPort:
    """pyserial locks the port and sets it up; the event loop moves the bytes."""

    def __init__(self, address: SerialAddress) -> None:
        self._path = address.path
        try:
            self._port = serial.Serial(address.path, address.baud, exclusive=True)
        except OSError as error:
            reason = _ADVICE.get(error.errno, error)
            raise DeviceFailure(f"cannot open {self._path}: {reason}") from error
        except (ValueError, termios.error) as error:
            raise DeviceFailure(f"cannot set up {self._path}: {error}") from error
        # An FTDI chip otherwise holds a short reply for 16 ms. Other ports lack the setting.
        with contextlib.suppress(ValueError):
            self._port.set_low_latency_mode(True)
        # The port's last owner may have died in the middle of a frame.
        self._preamble = FLUSH
        self._readable = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._port.fileno(), self._readable.set)

    def send(self, frame: bytes) -> None:
        data, self._preamble = self._preamble + frame, b""
        try:
            sent = os.write(self._port.fileno(), data)
        except OSError as error:
            raise DeviceFailure(f"cannot write to {self._path}: {error.strerror}") from error
        # The kernel buffers a page for a port, which is more than we ever have unanswered.
        if sent < len(data):
            raise DeviceFailure(f"{self._path} has stopped sending")

    async def receive(self) -> bytes:
        while True:
            await self._readable.wait()
            self._readable.clear()
            try:
                # Asking first tells a port that was hung up (an error) from one that is empty.
                if waiting := self._port.in_waiting:
                    return os.read(self._port.fileno(), waiting)
            except OSError as error:
                raise DeviceFailure(f"{self._path} has vanished") from error

    def close(self) -> None:
        self._loop.remove_reader(self._port.fileno())
        # Unsent requests would hold up `close`, and reach the device after we gave up on them.
        with contextlib.suppress(termios.error):
            self._port.reset_output_buffer()
        self._port.close()

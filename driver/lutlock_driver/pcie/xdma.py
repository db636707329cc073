"""`xdma:///dev/xdma0_user`: the card's window through Xilinx's driver, a word to a system call."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lutlock_driver.errors import DeviceFailure
from lutlock_driver.pcie import card_file
from lutlock_driver.pcie.mailbox import Mailbox
from lutlock_driver.pcie.registers import WORD


@dataclass(frozen=True)
class XdmaAddress:
    path: Path

    @classmethod
    def parse(cls, url: str) -> Self:
        if not url.startswith("xdma:///"):
            raise ValueError(f"{url!r} is not a device URL like xdma:///dev/xdma0_user")
        return cls(Path(url.removeprefix("xdma://")))

    def open(self) -> Mailbox:
        return Mailbox(XdmaWindow(self.path))


class XdmaWindow:
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._file = card_file.take(
            path, absent="there is no such file; is the xdma module loaded?"
        )

    async def read(self, offset: int, size: int) -> bytes:
        places = range(offset, offset + size, WORD)
        try:
            data = b"".join([os.pread(self._file.fileno(), WORD, place) for place in places])
        except OSError as error:
            raise DeviceFailure(f"cannot read {self.name}: {error.strerror}") from error
        if len(data) < size:
            raise DeviceFailure(f"{self.name} is not a card's window: it ends too soon")
        return data

    def write(self, offset: int, data: bytes) -> None:
        try:
            for at in range(0, len(data), WORD):
                os.pwrite(self._file.fileno(), data[at : at + WORD], offset + at)
        except OSError as error:
            raise DeviceFailure(f"cannot write to {self.name}: {error.strerror}") from error

    def close(self) -> None:
        self._file.close()

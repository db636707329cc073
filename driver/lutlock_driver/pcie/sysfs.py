"""`pcie://0000:03:00.0`: the card's first BAR, mapped through sysfs with no kernel driver."""

import errno
import mmap
import os
import re
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lutlock_driver.errors import DeviceFailure
from lutlock_driver.pcie import card_file
from lutlock_driver.pcie.mailbox import Mailbox
from lutlock_driver.pcie.registers import SUBSYSTEM_ID, WINDOW_SIZE, WORD

DEVICES = Path("/sys/bus/pci/devices")

_BAR = "resource0"
_URL = re.compile(r"pcie://((?P<domain>[0-9a-f]{4,8}):)?(?P<rest>[0-9a-f]{2}:[01][0-9a-f]\.[0-7])")
_LOCKDOWN = (
    "the kernel is locked down, as it is under Secure Boot; "
    "sign Xilinx's driver and use xdma://, or boot without lockdown"
)


@dataclass(frozen=True)
class SysfsAddress:
    folder: Path

    @classmethod
    def parse(cls, url: str) -> Self:
        """The domain may be left out, as `lspci` leaves it out."""
        match = _URL.fullmatch(url.lower())
        if match is None:
            raise ValueError(f"{url!r} is not a device URL like pcie://0000:03:00.0")
        return cls(DEVICES / f"{match['domain'] or '0000'}:{match['rest']}")

    def open(self) -> Mailbox:
        return Mailbox(MappedWindow(self.folder))


class MappedWindow:
    def __init__(self, folder: Path) -> None:
        self.name = f"the card at {folder.name}"
        _check_ids(folder)
        self._file = card_file.take(folder / _BAR, absent="the card has no such BAR")
        try:
            self._map = mmap.mmap(self._file.fileno(), WINDOW_SIZE)
            self._folder = os.open(folder, os.O_PATH)
        except (OSError, ValueError) as error:
            self._file.close()
            locked_down = isinstance(error, OSError) and error.errno == errno.EPERM
            reason = _LOCKDOWN if locked_down else error
            raise DeviceFailure(f"cannot map {folder / _BAR}: {reason}") from error
        # An item of this view is one 32-bit access. A slice of the map would be a memcpy, which may
        # use any width, and overlap.
        self._words = memoryview(self._map).cast("I")

    async def read(self, offset: int, size: int) -> bytes:
        self._check_present()
        return array("I", self._words[offset // WORD : (offset + size) // WORD].tolist()).tobytes()

    def write(self, offset: int, data: bytes) -> None:
        self._check_present()
        for index, word in enumerate(array("I", data), offset // WORD):
            self._words[index] = word

    def close(self) -> None:
        self._words.release()
        self._map.close()
        self._file.close()
        os.close(self._folder)

    def _check_present(self) -> None:
        """The kernel revokes the mapping of a card that is removed, and an access is then fatal."""
        if not os.access(_BAR, os.F_OK, dir_fd=self._folder):
            raise DeviceFailure(f"{self.name} has been removed")


def _check_ids(folder: Path) -> None:
    """Even a read can upset a device that is not ours."""
    try:
        vendor, device, subsystem = (
            int((folder / name).read_text(), 16)
            for name in ("vendor", "device", "subsystem_device")
        )
    except FileNotFoundError as error:
        raise DeviceFailure(f"there is no PCI device {folder.name}; see `lspci -D`") from error
    except OSError as error:
        raise DeviceFailure(f"cannot read {error.filename}: {error.strerror}") from error
    if subsystem != SUBSYSTEM_ID:
        raise DeviceFailure(
            f"the PCI device {folder.name} is not a Lutlock: it is {vendor:04x}:{device:04x}, "
            f"with subsystem {subsystem:04x} and not {SUBSYSTEM_ID:04x}"
        )

"""Where a device is, from its URL."""

from collections.abc import Callable
from typing import Protocol

from lutlock_driver.pcie.simulated import SimulatedAddress
from lutlock_driver.pcie.sysfs import SysfsAddress
from lutlock_driver.pcie.xdma import XdmaAddress
from lutlock_driver.serial_port import SerialAddress
from lutlock_driver.transport import Transport


class Address(Protocol):
    def open(self) -> Transport:
        """Take the device, from within an event loop. Raises `DeviceFailure`."""


_SCHEMES: dict[str, Callable[[str], Address]] = {
    "serial://": SerialAddress.parse,
    "pcie://": SysfsAddress.parse,
    "xdma://": XdmaAddress.parse,
    "pcie+sim://": SimulatedAddress.parse,
}


def parse(url: str) -> Address:
    """Raises `ValueError` for a malformed URL. Nothing is opened."""
    for scheme, parser in _SCHEMES.items():
        if url.startswith(scheme):
            return parser(url)
    raise ValueError(
        f"{url!r} is not a device URL like serial:///dev/ttyUSB0, pcie://0000:03:00.0, "
        "xdma:///dev/xdma0_user or pcie+sim:///tmp/lutlock"
    )

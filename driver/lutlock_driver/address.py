"""Where a device is, from its URL."""

from typing import Protocol

from lutlock_driver.serial_port import SerialAddress
from lutlock_driver.transport import Transport


class Address(Protocol):
    def open(self) -> Transport:
        """Take the device, from within an event loop. Raises `DeviceFailure`."""


def parse(url: str) -> Address:
    """Raises `ValueError` for a malformed URL. Nothing is opened."""
    return SerialAddress.parse(url)

"""A port, and the one device that may answer there."""

from typing import NamedTuple

from lutlock_driver.description import DeviceInfo


class Enrolment(NamedTuple):
    """A row of `enrolments`, exactly as it is stored and authenticated. Binary values are hex."""

    id: str
    """The port."""
    identity: str
    simulated: bool
    check_value: str
    """Of the wrapping key, which the device will not use unless it gives this value."""
    enrolled_at: str
    seq: int = 0
    """The audit record of its last change; 0 until it has been committed."""
    version: int = 1

    def is_of(self, info: DeviceInfo) -> bool:
        return (self.identity, self.simulated) == (info.identity.hex(), info.simulated)


def port_of(url: str) -> str:
    """A port is the same one at any baud rate."""
    return url.strip().partition("?")[0]

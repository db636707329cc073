"""The two ways in which a command ends without a result. No message holds a secret."""

from lutlock_driver.commands import Status


class Refused(Exception):  # noqa: N818
    """The input is bad. The device is sound, and stays in service."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class DeviceFailure(Exception):  # noqa: N818
    """The device timed out, garbled a frame, reported a fault or vanished."""

"""The two ways in which a command ends without a result. No message holds a secret."""

from lutlock_driver.commands import Status

_REFUSALS: dict[int, str] = {
    Status.BAD_CURVE: "the device does not have this curve, or not for this scheme",
    Status.BAD_SCALAR: "the scalar is not in 1 … n - 1",
    Status.BAD_POINT: "the point is not on the curve",
    Status.UNPROVISIONED: "the device has no root secret, so it takes host keys only",
    Status.BAD_CHECK_VALUE: "the device's wrapping key is not the one that was enrolled",
    Status.LOCKED: "the device has not been unlocked",
    Status.BAD_KEY: "the key is not one that this device wrapped",
    Status.BAD_USAGE: "the key was not made for this use",
}
_FAILURES: dict[int, str] = {
    Status.FAULT: "the device reported a fault",
    Status.BAD_HANDSHAKE: "the device refused the handshake",
    Status.NO_SESSION: "the device has restarted",
    Status.REPLAYED: "the device had already seen a request",
    Status.BAD_TAG: "a request was altered, or another host has taken the device",
    Status.ZEROISED: "the device has been zeroised, and is stopped until its power is cycled",
    Status.NO_ENTROPY: "the device's entropy source failed its health tests, so it has stopped",
    Status.BAD_SELF_TEST: "the device failed its self-test, so it has stopped",
}


def explain(status: int) -> str:
    unknown = f"the device answered a good request with status {status:#04x}"
    return _REFUSALS.get(status) or _FAILURES.get(status, unknown)


class Refused(Exception):  # noqa: N818
    """The input is bad. The device is sound, and stays in service."""

    STATUSES = frozenset(_REFUSALS)

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class DeviceFailure(Exception):  # noqa: N818
    """The device timed out, garbled a frame, reported a fault, stopped or vanished."""


class ResearchBuild(DeviceFailure):
    """It answers, and must never be given a key."""

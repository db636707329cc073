"""All that the driver asks of the way to a device."""

from typing import Protocol


class Transport(Protocol):
    """Carries frames, and may lose or damage them. Raises `DeviceFailure` once it is cut."""

    def send(self, frame: bytes) -> None:
        """Send without waiting. There is room for `QUEUE_DEPTH` unanswered frames."""

    async def receive(self) -> bytes:
        """Wait for the next bytes from the device."""

    def close(self) -> None:
        """Let go of the device, so that another may open it."""

"""Chooses between the devices and software."""

from enum import StrEnum, auto
from typing import TypeVar

from lutlock_service.backends.jobs import BackendName, Job
from lutlock_service.custody import Custody
from lutlock_service.errors import Refusal

T = TypeVar("T")


class Pin(StrEnum):
    """A caller's demand for one kind of backend. A pinned request never falls back."""

    DEVICE = auto()
    SOFTWARE = auto()


class Fallback:
    def __init__(self, custody: Custody, *, has_devices: bool) -> None:
        self._custody = custody
        self._has_devices = has_devices

    async def run(self, job: Job[T], pin: Pin | None) -> tuple[T, BackendName]:
        if pin is Pin.DEVICE or (pin is None and self._has_devices):
            try:
                return await self._custody.compute(job)
            except Refusal:
                if pin is Pin.DEVICE:
                    raise
        return job.in_software(), BackendName.SOFTWARE

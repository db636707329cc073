"""Chooses between the devices and software. Software gets a job only with a `HostKey`."""

from enum import StrEnum, auto

from lutlock_driver.keys import HostKey
from lutlock_service.backends.jobs import BackendName, DeviceJob, Job
from lutlock_service.custody import Custody
from lutlock_service.errors import Code, Refusal


class Pin(StrEnum):
    """A caller's demand for one kind of backend. A pinned request never falls back."""

    DEVICE = auto()
    SOFTWARE = auto()


class Fallback:
    def __init__(self, custody: Custody, *, has_devices: bool) -> None:
        self._custody = custody
        self.has_devices = has_devices

    async def run[T](self, job: Job[T], pin: Pin | None) -> tuple[T, BackendName]:
        if pin is Pin.DEVICE or not isinstance(job.key, HostKey):
            return await self.run_on_device(job, pin)
        if pin is None and self.has_devices and job.is_alike_on_device:
            try:
                return await self._custody.compute(job, can_fall_back=True)
            except Refusal:
                pass
        return job.in_software(job.key), BackendName.SOFTWARE

    async def run_on_device[T](self, job: DeviceJob[T], pin: Pin | None) -> tuple[T, BackendName]:
        if pin is Pin.SOFTWARE:
            raise Refusal(
                Code.UNSUPPORTED_BACKEND, "A device key is never in software. Leave out backend."
            )
        return await self._custody.compute(job, can_fall_back=False)

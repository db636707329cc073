"""The job that gives a new device key."""

from dataclasses import dataclass
from typing import NamedTuple

from lutlock_driver.curves import Curve
from lutlock_driver.device import Device
from lutlock_driver.keys import DeviceKey, HostKey, Origin, Usage
from lutlock_service.backends.jobs import Needs, WrongAnswer, check_public_key


class Wrapped(NamedTuple):
    blob: DeviceKey
    public_key: bytes
    holder: bytes
    """The identity of the devices that can open it."""


@dataclass(repr=False)
class Wrap:
    curve: Curve
    usage: Usage
    scalar: bytes | None
    """Without it, the device makes one."""

    @property
    def needs(self) -> Needs:
        return Needs(self.curve, unlocked=True)

    async def on_device(self, device: Device) -> Wrapped:
        origin = Origin.SIMULATED if device.info.simulated else Origin(0)
        if self.scalar is None:
            blob, point = await device.generate(self.curve, self.usage)
        else:
            origin |= Origin.IMPORTED
            key = HostKey(self.curve, self.scalar, self.usage)
            blob, point = await device.import_key(key)
            check_public_key(key, point)
        if (blob.curve, blob.usage, blob.origin) != (self.curve, self.usage, origin):
            raise WrongAnswer("the device wrapped a key with a wrong curve, usage or origin")
        return Wrapped(blob, point, device.info.identity)

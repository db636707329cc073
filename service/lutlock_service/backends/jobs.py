"""The arithmetic of one operation, which gives the same result on either backend.

A job runs whole on one backend, so a reply can name what really ran. It has no effect but its
result, so it can start again in software when a device fails half way. Its time does not depend
on the scalar. Points are uncompressed SEC 1.
"""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Protocol, TypeVar

from lutlock_driver.curves import SECP256K1, Curve
from lutlock_driver.device import Device
from lutlock_driver.keys import HostKey
from lutlock_service.backends import software

T_co = TypeVar("T_co", covariant=True)


class BackendName(StrEnum):
    FPGA = auto()
    SIMULATOR = auto()
    SOFTWARE = auto()


class WrongAnswer(Exception):  # noqa: N818
    """A device's answer passed the driver's checks, and is wrong all the same."""


class Job(Protocol[T_co]):
    @property
    def curve(self) -> Curve: ...

    def in_software(self) -> T_co: ...

    async def on_device(self, device: Device) -> T_co: ...


@dataclass(repr=False)
class PublicKey:
    curve: Curve
    scalar: bytes

    def in_software(self) -> bytes:
        return software.public_key(self.curve, self.scalar)

    async def on_device(self, device: Device) -> bytes:
        point = await device.public_key(HostKey(self.curve, self.scalar))
        # Whatever is sent to a wrong public key is lost.
        if point != self.in_software():
            raise WrongAnswer("the device returned a wrong public key")
        return point


@dataclass(repr=False)
class SharedPoint:
    """The result is `x ‖ y` on secp256k1, and x on the other curves."""

    curve: Curve
    scalar: bytes
    peer: bytes

    def in_software(self) -> bytes:
        return software.ecdh(self.curve, self.scalar, self.peer)

    async def on_device(self, device: Device) -> bytes:
        point = await device.ecdh(HostKey(self.curve, self.scalar), self.peer)
        return point[1:] if self.curve == SECP256K1 else point[1 : 1 + self.curve.size]


@dataclass(repr=False)
class PublicKeyAndSharedPoint:
    curve: Curve
    scalar: bytes
    peer: bytes

    def in_software(self) -> tuple[bytes, bytes]:
        public_key, shared_point = self._halves()
        return public_key.in_software(), shared_point.in_software()

    async def on_device(self, device: Device) -> tuple[bytes, bytes]:
        public_key, shared_point = self._halves()
        return await public_key.on_device(device), await shared_point.on_device(device)

    def _halves(self) -> tuple[PublicKey, SharedPoint]:
        return PublicKey(self.curve, self.scalar), SharedPoint(self.curve, self.scalar, self.peer)

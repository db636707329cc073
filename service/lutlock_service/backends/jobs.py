"""The arithmetic of one operation.

A job runs whole on one backend, so a reply can name what really ran. It has no effect but its
result, so it can start again elsewhere when a device fails half way. Its time does not depend on
the scalar. Points are uncompressed SEC 1.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple, Protocol

from lutlock_driver.curves import SECP256K1, Curve
from lutlock_driver.device import Device
from lutlock_driver.keys import HostKey
from lutlock_service.backends import software
from lutlock_service.keys.key import HeldKey


class BackendName(StrEnum):
    FPGA = auto()
    SIMULATOR = auto()
    SOFTWARE = auto()


class WrongAnswer(Exception):  # noqa: N818
    """A device's answer passed the driver's checks, and is wrong all the same."""


class Needs(NamedTuple):
    """What a job asks of a device."""

    curve: Curve
    unlocked: bool = False
    identity: bytes | None = None
    hardware: bool = False

    def are_met_by(self, device: Device) -> bool:
        return (
            self.curve in device.info.curves
            and (device.unlocked or not self.unlocked)
            and self.identity in (None, device.info.identity)
            and not (self.hardware and device.info.simulated)
        )

    def __str__(self) -> str:
        if self.identity:
            return f"device with {self.curve.name} and the identity {self.identity.hex()}"
        return f"{'enrolled ' * self.unlocked}device with {self.curve.name}"


class DeviceJob[T](Protocol):
    @property
    def needs(self) -> Needs: ...

    async def on_device(self, device: Device) -> T: ...


@dataclass(repr=False)
class Job[T](ABC):
    """One that software can do too, given the scalar that only a `HostKey` has."""

    key: HostKey | HeldKey

    @property
    def needs(self) -> Needs:
        if isinstance(key := self.key, HeldKey):
            return Needs(key.curve, unlocked=True, identity=key.holder, hardware=key.device_born)
        return Needs(key.curve)

    @property
    def is_alike_on_device(self) -> bool:
        """If not, only a pin sends a host key there: a result must not depend on the backend."""
        return True

    @abstractmethod
    def in_software(self, key: HostKey) -> T: ...

    @abstractmethod
    async def on_device(self, device: Device) -> T: ...


class PublicKey(Job[bytes]):
    def in_software(self, key: HostKey) -> bytes:
        return software.public_key(key.curve, key.scalar)

    async def on_device(self, device: Device) -> bytes:
        point = await device.public_key(self.key)
        if isinstance(self.key, HostKey):
            check_public_key(self.key, point)
        return point


@dataclass(repr=False)
class SharedPoint(Job[bytes]):
    """The result is `x ‖ y` on secp256k1, and x on the other curves."""

    peer: bytes

    def in_software(self, key: HostKey) -> bytes:
        return software.ecdh(key.curve, key.scalar, self.peer)

    async def on_device(self, device: Device) -> bytes:
        curve, point = self.key.curve, await device.ecdh(self.key, self.peer)
        return point[1:] if curve == SECP256K1 else point[1 : 1 + curve.size]


@dataclass(repr=False)
class PublicKeyAndSharedPoint(Job[tuple[bytes, bytes]]):
    peer: bytes

    def in_software(self, key: HostKey) -> tuple[bytes, bytes]:
        return PublicKey(key).in_software(key), SharedPoint(key, self.peer).in_software(key)

    async def on_device(self, device: Device) -> tuple[bytes, bytes]:
        public_key = await PublicKey(self.key).on_device(device)
        return public_key, await SharedPoint(self.key, self.peer).on_device(device)


def check_public_key(key: HostKey, point: bytes) -> None:
    """Whatever is sent to a wrong public key is lost."""
    if point != software.public_key(key.curve, key.scalar):
        raise WrongAnswer("the device returned a wrong public key")

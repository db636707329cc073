"""The arithmetic of one operation.

A job runs whole on one backend, so a reply can name what really ran. It has no effect but its
result, so it can start again in software when a device fails half way.
"""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Protocol, TypeVar

from lutlock_driver.curves import Curve

T_co = TypeVar("T_co", covariant=True)


class BackendName(StrEnum):
    FPGA = auto()
    SIMULATOR = auto()
    SOFTWARE = auto()


class Backend(Protocol):
    """Takes time that does not depend on the scalar. Points are uncompressed SEC 1."""

    async def public_key(self, curve: Curve, scalar: bytes, /) -> bytes: ...

    async def ecdh(self, curve: Curve, scalar: bytes, peer: bytes, /) -> bytes: ...


class Job(Protocol[T_co]):
    @property
    def curve(self) -> Curve: ...

    async def run(self, backend: Backend) -> T_co: ...


@dataclass(repr=False)
class PublicKey:
    curve: Curve
    scalar: bytes

    async def run(self, backend: Backend) -> bytes:
        return await backend.public_key(self.curve, self.scalar)


@dataclass(repr=False)
class SharedPoint:
    curve: Curve
    scalar: bytes
    peer: bytes

    async def run(self, backend: Backend) -> bytes:
        return await backend.ecdh(self.curve, self.scalar, self.peer)


@dataclass(repr=False)
class PublicKeyAndSharedPoint:
    curve: Curve
    scalar: bytes
    peer: bytes

    async def run(self, backend: Backend) -> tuple[bytes, bytes]:
        public_key = await backend.public_key(self.curve, self.scalar)
        return public_key, await backend.ecdh(self.curve, self.scalar, self.peer)

"""One connection to a device.

A method returns a point that is on the curve, or raises `Refused` or `DeviceFailure`. A failure is
final: open the device again, or let a `Supervisor` do so.
"""

import secrets
from dataclasses import dataclass
from typing import NoReturn, Self

from lutlock_driver import address
from lutlock_driver.channel import DEADLINE, Channel
from lutlock_driver.commands import INFO_REPLY, RANDOMNESS_SIZE, Opcode, Profile, Status
from lutlock_driver.curves import CURVES, UNCOMPRESSED, Curve
from lutlock_driver.errors import DeviceFailure, Refused
from lutlock_driver.frames import Reply
from lutlock_driver.openssl import is_on_curve

_SIMULATED_MULTI_PATIENCE = 5
"""A P-521 command is 30 times the cycles of `fast`'s longest, which shows only in simulation."""

_REFUSALS: dict[int, str] = {
    Status.BAD_CURVE: "the device does not have this curve",
    Status.BAD_SCALAR: "the scalar is not in 1 … n - 1",
    Status.BAD_POINT: "the point is not on the curve",
}


@dataclass(frozen=True)
class DeviceInfo:
    profile: Profile
    curves: tuple[Curve, ...]
    simulated: bool


def operands(curve: Curve, scalar: bytes, peer: bytes | None = None) -> bytes:
    """The payload of `PUBLIC_KEY`, or with a peer that of `ECDH`, with fresh randomness."""
    if len(scalar) != curve.size:
        raise Refused(Status.BAD_SCALAR, f"a {curve.name} scalar is {curve.size} bytes")
    payload = curve.wire_id.to_bytes(2) + secrets.token_bytes(RANDOMNESS_SIZE) + scalar
    if peer is None:
        return payload
    if len(peer) != 1 + 2 * curve.size or peer[:1] != UNCOMPRESSED:
        raise Refused(Status.BAD_POINT, f"a {curve.name} point is 04 and {2 * curve.size} bytes")
    return payload + peer[1:]


class Device:
    """Many tasks of one event loop may use it at once."""

    def __init__(self, channel: Channel, info: DeviceInfo) -> None:
        self._channel = channel
        self.info = info

    @classmethod
    async def open(cls, url: str, *, deadline: float = DEADLINE) -> Self:
        """Take the port at a URL like `serial:///dev/ttyUSB0?baud=3000000`, and ask who is there.

        Raises `ValueError` for a malformed URL.
        """
        channel = Channel(address.parse(url).open(), deadline=deadline)
        try:
            return cls(channel, _read_info(await channel.call(Opcode.INFO, b"")))
        except BaseException:
            channel.end("the device could not be opened")
            raise

    async def public_key(self, curve: Curve, scalar: bytes) -> bytes:
        """scalar·G, in SEC 1 uncompressed form."""
        return self._point(curve, await self.call(Opcode.PUBLIC_KEY, operands(curve, scalar)))

    async def ecdh(self, curve: Curve, scalar: bytes, peer: bytes) -> bytes:
        """scalar·peer. Both points are in SEC 1 uncompressed form."""
        return self._point(curve, await self.call(Opcode.ECDH, operands(curve, scalar, peer)))

    async def call(self, opcode: int, payload: bytes = b"") -> Reply:
        """Send anything, and return the device's `status`, `payload` and `cycles` unjudged."""
        slow = self.info.simulated and self.info.profile == Profile.MULTI and opcode != Opcode.INFO
        patience = _SIMULATED_MULTI_PATIENCE if slow else 1
        return await self._channel.call(opcode, payload, patience=patience)

    @property
    def failure(self) -> str | None:
        """Why this connection ended, once it has."""
        return self._channel.failure

    async def ended(self, within: float | None = None) -> None:
        """Wait until this connection has ended, or for `within` seconds if that is sooner."""
        await self._channel.ended(within)

    def fail(self, reason: str) -> None:
        """End this connection, for a fault that only the caller could see."""
        self._channel.end(reason)

    async def close(self) -> None:
        """Free the port. Unanswered requests raise `DeviceFailure`."""
        self._channel.end("the device was closed")
        await self.ended()

    def _point(self, curve: Curve, reply: Reply) -> bytes:
        if reply.status in _REFUSALS:
            raise Refused(Status(reply.status), _REFUSALS[reply.status])
        if reply.status == Status.FAULT:
            self._fail("the device reported a fault")
        if reply.status != Status.OK:
            self._fail(f"the device answered a good request with status {reply.status:#04x}")
        point = UNCOMPRESSED + reply.payload
        if not is_on_curve(curve, point):
            self._fail("the device returned a point that is not on the curve")
        return point

    def _fail(self, reason: str) -> NoReturn:
        self.fail(reason)
        raise DeviceFailure(reason)


def _read_info(reply: Reply) -> DeviceInfo:
    if reply.status != Status.OK or len(reply.payload) != INFO_REPLY.size:
        raise DeviceFailure(f"the device did not describe itself (status {reply.status:#04x})")
    profile, mask = INFO_REPLY.unpack(reply.payload)
    if profile not in tuple(Profile):
        raise DeviceFailure(f"the device has profile {profile}, which this driver does not know")
    curves = tuple(curve for curve in CURVES if mask >> curve.wire_id & 1)
    return DeviceInfo(Profile(profile), curves, reply.simulated)

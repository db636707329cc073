"""Checks and times a device, for the person who has just plugged it in."""

import asyncio
import secrets
import time
from dataclasses import dataclass

from lutlock_driver.commands import Opcode, Status
from lutlock_driver.curves import Curve
from lutlock_driver.device import UNCOMPRESSED, Device, operands
from lutlock_driver.errors import DeviceFailure
from lutlock_driver.known_answers import check_known_answers

_ROUNDS = 8
_BURST = 100


@dataclass(frozen=True)
class Findings:
    """Figures for the device's first curve. Cycles are from the core's own counter."""

    keygen_cycles: int
    ecdh_cycles: int
    ecdh_per_second: float
    """As the host sees it, with the device's queue kept full."""


async def examine(device: Device) -> Findings:
    """Raise `DeviceFailure`, naming the check, unless the device passes them all."""
    if not device.info.curves:
        raise DeviceFailure("the device has no curve that this driver knows")
    for _ in range(_ROUNDS):
        await check_known_answers(device)

    curve = device.info.curves[0]
    generator = UNCOMPRESSED + curve.gx.to_bytes(curve.size) + curve.gy.to_bytes(curve.size)
    await _check_refusals(device, curve, generator)

    edges = [1, 2, curve.n - 2, curve.n - 1]
    randoms = [1 + secrets.randbelow(curve.n - 1) for _ in range(_ROUNDS)]
    scalars = [scalar.to_bytes(curve.size) for scalar in edges + randoms]
    keygen = await _cycles(device, Opcode.PUBLIC_KEY, [operands(curve, s) for s in scalars])
    ecdh = await _cycles(device, Opcode.ECDH, [operands(curve, s, generator) for s in scalars])

    start = time.perf_counter()
    await asyncio.gather(*(device.ecdh(curve, scalars[-1], generator) for _ in range(_BURST)))
    return Findings(keygen, ecdh, round(_BURST / (time.perf_counter() - start), 1))


async def _check_refusals(device: Device, curve: Curve, generator: bytes) -> None:
    one = (1).to_bytes(curve.size)
    off_curve = generator[:-1] + bytes([generator[-1] ^ 1])
    for what, scalar, point, status in [
        ("a scalar of 0", bytes(curve.size), generator, Status.BAD_SCALAR),
        ("a scalar of n", curve.n.to_bytes(curve.size), generator, Status.BAD_SCALAR),
        ("a point off the curve", one, off_curve, Status.BAD_POINT),
    ]:
        reply = await device.call(Opcode.ECDH, operands(curve, scalar, point))
        if reply.status != status or reply.payload:
            raise DeviceFailure(f"the device did not refuse {what}")


async def _cycles(device: Device, opcode: Opcode, payloads: list[bytes]) -> int:
    replies = await asyncio.gather(*(device.call(opcode, payload) for payload in payloads))
    if any(reply.status != Status.OK for reply in replies):
        raise DeviceFailure(f"the device failed a good {opcode.name} command")
    if len({reply.cycles for reply in replies}) > 1:
        raise DeviceFailure(f"the cycles of {opcode.name} depend on the scalar")
    return replies[0].cycles

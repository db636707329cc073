"""Checks and times a device, for the person who has just plugged it in."""

import asyncio
import secrets
import time
from dataclasses import dataclass

from lutlock_driver.commands import Opcode, Status
from lutlock_driver.curves import Curve
from lutlock_driver.device import Device, operands
from lutlock_driver.errors import DeviceFailure
from lutlock_driver.known_answers import check_known_answers

_ROUNDS = 8
"""Of random cases, shared among the device's curves."""
_BURST = 100
"""The ECDHs that are timed, shared likewise."""


@dataclass(frozen=True)
class Cycles:
    """From the core's own counter."""

    keygen: int
    ecdh: int


@dataclass(frozen=True)
class Findings:
    """All but `cycles` are for the device's first curve."""

    keygen_cycles: int
    ecdh_cycles: int
    ecdh_per_second: float
    """As the host sees it, with the device's queue kept full."""
    cycles: dict[str, Cycles]
    """By the name of the curve."""


async def examine(device: Device) -> Findings:
    """Raise `DeviceFailure`, naming the check, unless the device passes them all."""
    curves = device.info.curves
    if not curves:
        raise DeviceFailure("the device has no curve that this driver knows")
    rounds = max(1, _ROUNDS // len(curves))
    for _ in range(rounds):
        await check_known_answers(device)

    cycles = {}
    for curve in curves:
        await _check_refusals(device, curve)
        scalars = [1, curve.n - 1, *(_random_scalar(curve) for _ in range(rounds))]
        cycles[curve.name] = Cycles(
            keygen=await _cycles(device, curve, scalars, peer=None),
            ecdh=await _cycles(device, curve, scalars, peer=curve.generator),
        )

    first = cycles[curves[0].name]
    rate = await _rate(device, curves[0], _BURST // len(curves))
    return Findings(first.keygen, first.ecdh, rate, cycles)


def _random_scalar(curve: Curve) -> int:
    return 1 + secrets.randbelow(curve.n - 1)


async def _check_refusals(device: Device, curve: Curve) -> None:
    one, generator = (1).to_bytes(curve.size), curve.generator
    off_curve = generator[:-1] + bytes([generator[-1] ^ 1])
    for what, scalar, point, status in [
        ("a scalar of 0", bytes(curve.size), generator, Status.BAD_SCALAR),
        ("a scalar of n", curve.n.to_bytes(curve.size), generator, Status.BAD_SCALAR),
        ("a point off the curve", one, off_curve, Status.BAD_POINT),
    ]:
        reply = await device.call(Opcode.ECDH, operands(curve, scalar, point))
        if reply.status != status or reply.payload:
            raise DeviceFailure(f"the device did not refuse {what} on {curve.name}")


async def _cycles(device: Device, curve: Curve, scalars: list[int], peer: bytes | None) -> int:
    opcode = Opcode.ECDH if peer else Opcode.PUBLIC_KEY
    payloads = (operands(curve, scalar.to_bytes(curve.size), peer) for scalar in scalars)
    replies = await asyncio.gather(*(device.call(opcode, payload) for payload in payloads))
    if any(reply.status != Status.OK for reply in replies):
        raise DeviceFailure(f"the device failed a good {opcode.name} command on {curve.name}")
    if len({reply.cycles for reply in replies}) > 1:
        raise DeviceFailure(f"the cycles of {opcode.name} on {curve.name} depend on the scalar")
    return replies[0].cycles


async def _rate(device: Device, curve: Curve, count: int) -> float:
    scalar, peer = _random_scalar(curve).to_bytes(curve.size), curve.generator
    start = time.perf_counter()
    await asyncio.gather(*(device.ecdh(curve, scalar, peer) for _ in range(count)))
    return round(count / (time.perf_counter() - start), 1)

"""Checks and times a device, for the person who has just plugged it in."""

import asyncio
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from coincurve import PublicKeyXOnly
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256

from lutlock_driver.commands import Command, Status
from lutlock_driver.curves import SECP256K1, Curve
from lutlock_driver.device import Device
from lutlock_driver.errors import DeviceFailure
from lutlock_driver.keys import HostKey, Key, Usage
from lutlock_driver.known_answers import check_known_answers
from lutlock_driver.openssl import load_point

_ROUNDS = 8
"""Of random cases, shared among the device's curves."""
_BURST = 100
"""The ECDHs that are timed, shared likewise."""


@dataclass(frozen=True)
class Cycles:
    """Of whole commands with a host key, by the device's own counter."""

    keygen: int
    ecdh: int
    ecdsa: int


@dataclass(frozen=True)
class Findings:
    """All but `cycles` are for secp256k1."""

    keygen_cycles: int
    ecdh_cycles: int
    ecdsa_cycles: int
    schnorr_cycles: int
    device_key_ecdh_cycles: int | None
    """None unless the device is provisioned."""
    ecdh_per_second: float
    """As the host sees it, with the device's queue kept full."""
    cycles: dict[str, Cycles]
    """By the name of the curve."""


async def examine(device: Device, *, rounds: int = _ROUNDS, burst: int = _BURST) -> Findings:
    """Raise `DeviceFailure`, naming the check, unless the device passes them all."""
    curves = device.info.curves
    if SECP256K1 not in curves:
        raise DeviceFailure("the device does not have secp256k1")
    rounds = max(1, rounds // len(curves))
    for _ in range(rounds):
        await check_known_answers(device)

    cycles = {}
    for curve in curves:
        await _check_refusals(device, curve)
        keys = [_key(curve, 1), _key(curve, curve.n - 1), *(_key(curve) for _ in range(rounds))]
        cycles[curve.name] = Cycles(
            keygen=await _cycles(device, Command.PUBLIC_KEY, keys),
            ecdh=await _cycles(device, Command.ECDH, keys, curve.generator[1:]),
            ecdsa=await _check_ecdsa(device, curve),
        )

    own = cycles[SECP256K1.name]
    return Findings(
        keygen_cycles=own.keygen,
        ecdh_cycles=own.ecdh,
        ecdsa_cycles=own.ecdsa,
        schnorr_cycles=await _check_schnorr(device),
        device_key_ecdh_cycles=await _check_device_key(device) if device.info.provisioned else None,
        ecdh_per_second=await _rate(device, burst // len(curves)),
        cycles=cycles,
    )


def _key(curve: Curve, scalar: int | None = None) -> HostKey:
    if scalar is None:
        scalar = 1 + secrets.randbelow(curve.n - 1)
    return HostKey(curve, scalar.to_bytes(curve.size))


async def _check_refusals(device: Device, curve: Curve) -> None:
    generator = curve.generator[1:]
    off_curve = generator[:-1] + bytes([generator[-1] ^ 1])
    for what, scalar, point, status in [
        ("a scalar of 0", 0, generator, Status.BAD_SCALAR),
        ("a scalar of n", curve.n, generator, Status.BAD_SCALAR),
        ("a point off the curve", 1, off_curve, Status.BAD_POINT),
    ]:
        answer = await device.ask(Command.ECDH, _key(curve, scalar).encoded + point)
        if answer.status != status or answer.payload:
            raise DeviceFailure(f"the device did not refuse {what} on {curve.name}")


async def _cycles(device: Device, command: Command, keys: Sequence[Key], rest: bytes = b"") -> int:
    answers = await asyncio.gather(*(device.ask(command, k.encoded + rest, k.option) for k in keys))
    what = f"{command.name} on {keys[0].curve.name}"
    if any(answer.status != Status.OK for answer in answers):
        raise DeviceFailure(f"the device failed a good {what}")
    if len({answer.cycles for answer in answers}) > 1:
        raise DeviceFailure(f"the cycles of {what} depend on the scalar")
    return answers[0].cycles


async def _check_ecdsa(device: Device, curve: Curve) -> int:
    """With the scalar 1, whose public key is known."""
    digest = secrets.token_bytes(SHA256.digest_size)
    integer = digest[: curve.size].rjust(curve.size, b"\0")
    answer = await device.ask(Command.ECDSA, _key(curve, 1).encoded + integer)
    r, s = (
        int.from_bytes(answer.payload[: curve.size]),
        int.from_bytes(answer.payload[curve.size :]),
    )
    try:
        load_point(curve, curve.generator).verify(
            utils.encode_dss_signature(r, s), digest, ec.ECDSA(utils.Prehashed(SHA256()))
        )
    except InvalidSignature:
        raise DeviceFailure(f"the device made no good ECDSA signature on {curve.name}") from None
    return answer.cycles


async def _check_schnorr(device: Device) -> int:
    key, message = _key(SECP256K1), secrets.token_bytes(32)
    answer = await device.ask(Command.SCHNORR, key.encoded + bytes(32) + message)
    verifier = PublicKeyXOnly.from_secret(key.scalar)
    if answer.status != Status.OK or not verifier.verify(answer.payload, message):
        raise DeviceFailure("the device made no good Schnorr signature")
    return answer.cycles


async def _check_device_key(device: Device) -> int:
    """Under the wrapping key of this connection's own credentials, which nothing else uses."""
    await device.unlock(await device.enrol())
    made = [await device.generate(SECP256K1, Usage.ECDH) for _ in range(2)]
    (key, public), (other, others_public) = made
    if public == others_public or await device.ecdh(key, others_public) != await device.ecdh(
        other, public
    ):
        raise DeviceFailure("two keys that the device made are alike, or do not agree on a secret")
    return await _cycles(device, Command.ECDH, [key, other], public[1:])


async def _rate(device: Device, count: int) -> float:
    key, start = _key(SECP256K1), time.perf_counter()
    await asyncio.gather(*(device.ecdh(key, SECP256K1.generator) for _ in range(count)))
    return round(count / (time.perf_counter() - start), 1)

"""The test that a device must pass to enter service. OpenSSL knows the answers."""

from cryptography.hazmat.primitives.asymmetric import ec

from lutlock_driver.curves import Curve
from lutlock_driver.device import Device
from lutlock_driver.errors import DeviceFailure, Refused
from lutlock_driver.keys import HostKey
from lutlock_driver.openssl import GROUPS, point_of, scalar_of


async def check_known_answers(device: Device) -> None:
    """Raise `DeviceFailure` unless key generation and ECDH are right on each of its curves."""
    for curve in device.info.curves:
        try:
            await _check_curve(device, curve)
        except Refused as refusal:
            raise DeviceFailure(f"the device refused a good {curve.name} input") from refusal


async def _check_curve(device: Device, curve: Curve) -> None:
    ours, theirs = (ec.generate_private_key(GROUPS[curve]) for _ in range(2))
    key = HostKey(curve, scalar_of(curve, ours))
    if await device.public_key(key) != point_of(ours.public_key()):
        raise DeviceFailure(f"the device made a wrong {curve.name} public key")
    shared = await device.ecdh(key, point_of(theirs.public_key()))
    if shared[1 : 1 + curve.size] != ours.exchange(ec.ECDH(), theirs.public_key()):
        raise DeviceFailure(f"the device made a wrong {curve.name} shared secret")

"""The ways of a key into the device, and an admin's order to wipe one."""

from dataclasses import dataclass

from lutlock_driver import keys as blobs
from lutlock_service.access.actions import Action
from lutlock_service.backends import jobs
from lutlock_service.backends.fallback import Pin
from lutlock_service.backends.wrapping import Wrap
from lutlock_service.devices.enrolment import port_of
from lutlock_service.devices.register import is_exposed
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import curves
from lutlock_service.keys.key import Key, Origin, Protection, Usage
from lutlock_service.operations.attempt import Attempt

_BOUND_USAGE = {
    Usage.ECDH: blobs.Usage.ECDH,
    Usage.DECRYPT: blobs.Usage.ECDH,
    Usage.SIGN: blobs.Usage.SIGN,
}


async def into_device(attempt: Attempt, key: Key, scalar: bytes | None, pin: Pin | None) -> Key:
    """The key as a device holds it. Without a scalar, the device makes one."""
    usage = blobs.Usage.RANDOM_NONCES if key.random_nonces else blobs.Usage(0)
    for name in key.usage.split():
        usage |= _BOUND_USAGE[Usage(name)]
    job = Wrap(curves.BY_NAME[key.curve], usage, scalar)
    blob, public_key, holder = await attempt.compute_on_device(job, pin)
    if blobs.Origin.IMPORTED not in blob.origin:
        simulated = blobs.Origin.SIMULATED in blob.origin or await attempt.reader.read(
            lambda store: is_exposed(store, holder.hex())
        )
        key = key._replace(origin=Origin.SIMULATOR if simulated else Origin.DEVICE)
    key = key._replace(
        protection=Protection.DEVICE,
        exportable=False,
        device=holder.hex(),
        public_key=public_key.hex(),
    ).holding(blob.encoded, attempt.wrapper)
    check_reopened(key, await attempt.compute(jobs.PublicKey(key.reveal(attempt.wrapper)), pin))
    attempt.add_detail(f"device={key.device} origin={key.origin}")
    return key


def check_reopened(key: Key, public_key: bytes) -> None:
    """Whatever is sent to a public key is lost unless the stored form can reproduce it."""
    if public_key.hex() != key.public_key:
        raise Refusal(
            Code.INTERNAL_ERROR,
            "The key's stored form failed its check, so nothing was stored. Suspect the hardware.",
        )


@dataclass
class MoveKey:
    """From the host into a device, for good. A key that is there already stays as it is."""

    key: str
    action = Action.MOVE_KEY

    async def perform(self, attempt: Attempt) -> Key:
        key = await attempt.use_current_key(self.key)
        self.key = key.id  # A second try must not follow an alias to another key.
        if key.protection == Protection.HOST:
            moved = await into_device(attempt, key, key.reveal_scalar(attempt.wrapper), None)
            check_reopened(key, bytes.fromhex(moved.public_key))
            attempt.row = key = moved
        return key


@dataclass
class ZeroiseDevice:
    """It acts before its record is written, since it releases nothing and may be urgent."""

    url: str
    action = Action.ZEROISE_DEVICE

    async def perform(self, attempt: Attempt) -> None:
        await attempt.zeroise(self.url)
        attempt.detail = port_of(self.url)

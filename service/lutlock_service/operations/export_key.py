"""Releases a private key, encrypted to a recipient.

The key leaves as PKCS#8, which names its curve, so that it is not imported on another by mistake.
`exportable` can be granted only when a key is made, which is when `twins` must know of it.
"""

from dataclasses import dataclass
from typing import NamedTuple

from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from lutlock_service.access.actions import Action
from lutlock_service.backends import openssl
from lutlock_service.backends.fallback import Pin
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import curves, points, reader
from lutlock_service.keys.key import Protection
from lutlock_service.operations.attempt import Attempt
from lutlock_service.schemes import hpke

INFO = b"lutlock key export v1"
"""HPKE's `info`, which gives the format's version."""


class Exported(NamedTuple):
    suite: str
    ciphertext: bytes


@dataclass(kw_only=True, repr=False)
class ExportKey:
    key: str
    recipient_public_key: reader.Pasted
    recipient_curve: str | None = None
    pin: Pin | None = None
    action = Action.EXPORT_KEY

    async def perform(self, attempt: Attempt) -> Exported:
        key = await attempt.use_key(self.key)
        if key.protection != Protection.HOST:
            raise Refusal(Code.NOT_EXPORTABLE, "A device key never leaves the device.")
        if not key.exportable:
            raise Refusal(
                Code.NOT_EXPORTABLE, "The key was not made exportable, and that cannot be changed."
            )
        curve = None if self.recipient_curve is None else curves.read_curve(self.recipient_curve)
        field = "recipient_public_key"
        recipient = reader.read_public_key(curve, self.recipient_public_key, field=field)
        suite = hpke.default_suite(recipient.curve, whose=field)
        attempt.input, attempt.detail = points.fingerprint(recipient.point), f"suite={suite}"

        attempt.use_software("Export", self.pin)
        private = openssl.load_scalar(curves.BY_NAME[key.curve], key.reveal_scalar(attempt.wrapper))
        pkcs8 = private.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
        return Exported(suite, hpke.encrypt(recipient, pkcs8, INFO))

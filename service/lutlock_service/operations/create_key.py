"""Makes a stored key, from fresh randomness or from a caller's scalar."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from lutlock_driver.curves import SECP256K1
from lutlock_service import clock
from lutlock_service.access import policy
from lutlock_service.access.actions import Action
from lutlock_service.backends import jobs, software
from lutlock_service.backends.fallback import Pin
from lutlock_service.errors import Code, Refusal
from lutlock_service.identifiers import new_id
from lutlock_service.keys import curves, names, reader, twins
from lutlock_service.keys.key import Key, KeyState, Origin, Protection, Usage
from lutlock_service.operations.attempt import Attempt


@dataclass(kw_only=True, repr=False)
class CreateKey:
    curve: str | None
    """Without it, an imported key's own, or else secp256k1."""
    name: str | None
    usage: Collection[Usage]
    protection: Protection
    exportable: bool
    description: str = ""
    tags: Mapping[str, str] | None = None
    private_key: reader.Pasted | None = None
    passphrase: str | None = None
    pin: Pin | None = None

    @property
    def action(self) -> Action:
        return Action.CREATE_KEY if self.private_key is None else Action.IMPORT_KEY

    async def perform(self, attempt: Attempt) -> Key:
        curve = None if self.curve is None else curves.read_curve(self.curve)
        name = None if self.name is None else names.read_name(self.name)
        policy.check_new_name(attempt.token, name)
        if self.protection is not Protection.HOST:
            raise Refusal(
                Code.UNSUPPORTED_PROTECTION,
                "Keys cannot be held in the device. The only protection is host, under which a "
                "key is in the server's memory while it is used.",
            )
        if self.private_key is None:
            origin, curve = Origin.GENERATED, curve or SECP256K1
            scalar = software.random_scalar(curve)
        else:
            origin = Origin.IMPORTED
            curve, scalar, _ = await reader.read_private_key(
                curve, self.private_key, self.passphrase
            )
        curves.check_strength(curve, allow_p192=attempt.allow_p192)

        public_key = await attempt.compute(jobs.PublicKey(curve, scalar), self.pin)
        key = Key(
            id=new_id(),
            name=name,
            curve=curve.name,
            usage=" ".join(usage for usage in Usage if usage in self.usage),
            protection=self.protection,
            exportable=self.exportable,
            origin=origin,
            state=KeyState.ACTIVE,
            created_at=clock.now(),
            public_key=public_key.hex(),
            description=self.description,
            tags=json.dumps(dict(self.tags)) if self.tags else "{}",
        ).holding(scalar, attempt.wrapper)

        # Whatever is sent to a public key is lost unless the stored form can reproduce it.
        if software.public_key(curve, key.reveal_scalar(attempt.wrapper)) != public_key:
            raise Refusal(
                Code.INTERNAL_ERROR,
                "The new key failed its consistency check and was discarded. Suspect the hardware.",
            )
        attempt.key_id, attempt.row = key.id, twins.with_mark(key, curve, scalar)
        attempt.detail = f"public_key={key.public_key}"
        return key

"""Makes a stored key, from fresh randomness or from a caller's scalar."""

from collections.abc import Collection
from dataclasses import dataclass, field

from lutlock_service import clock
from lutlock_service.access.policy import Action
from lutlock_service.backends import jobs, secp256k1
from lutlock_service.backends.fallback import Pin
from lutlock_service.errors import Code, Refusal
from lutlock_service.identifiers import new_id
from lutlock_service.keys import formats, names
from lutlock_service.keys.key import Key, KeyState, Origin, Protection, Usage
from lutlock_service.operations.attempt import Attempt


@dataclass(kw_only=True)
class CreateKey:
    curve: str
    name: str | None
    usage: Collection[Usage]
    protection: Protection
    exportable: bool
    private_key: str | None = field(default=None, repr=False)
    pin: Pin | None = None

    @property
    def action(self) -> Action:
        return Action.CREATE_KEY if self.private_key is None else Action.IMPORT_KEY

    async def perform(self, attempt: Attempt) -> Key:
        curve = formats.read_curve(self.curve)
        name = None if self.name is None else names.read_name(self.name)
        if self.protection is not Protection.HOST:
            raise Refusal(
                Code.UNSUPPORTED_PROTECTION,
                "Keys cannot be held in the device. The only protection is host, under which a "
                "key is in the server's memory while it is used.",
            )
        if self.private_key is None:
            origin, scalar = Origin.GENERATED, secp256k1.random_scalar()
        else:
            origin, scalar = Origin.IMPORTED, formats.read_private_key(curve, self.private_key)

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
        ).holding(scalar, attempt.wrapper)

        # Whatever is sent to a public key is lost unless the stored form can reproduce it.
        if secp256k1.public_key(key.reveal_scalar(attempt.wrapper)) != public_key:
            raise Refusal(
                Code.INTERNAL_ERROR,
                "The new key failed its consistency check and was discarded. Suspect the hardware.",
            )
        attempt.key_id, attempt.new_key = key.id, key
        attempt.detail = f"public_key={key.public_key}"
        return key

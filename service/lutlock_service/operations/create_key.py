"""Makes a stored key on the host or in a device, from fresh randomness or a caller's scalar."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from lutlock_driver.curves import SECP256K1, Curve
from lutlock_driver.keys import HostKey
from lutlock_service import clock
from lutlock_service.access import policy
from lutlock_service.access.actions import Action
from lutlock_service.backends import jobs, software
from lutlock_service.backends.fallback import Pin
from lutlock_service.errors import Code, Refusal
from lutlock_service.identifiers import new_id
from lutlock_service.keys import curves, names, reader, twins
from lutlock_service.keys.key import Key, KeyState, Origin, Protection, Usage
from lutlock_service.keys.protection import ProtectionRule
from lutlock_service.operations.attempt import Attempt
from lutlock_service.operations.device_keys import check_reopened, into_device


@dataclass(kw_only=True, repr=False)
class CreateKey:
    curve: str | None
    """Without it, an imported key's own, or else secp256k1."""
    name: str | None
    usage: Collection[Usage]
    protection: Protection | None
    """Without it, the server's default."""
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
        protection = self._protection_under(attempt.protection_rule)
        if self.private_key is None:
            curve, scalar = curve or SECP256K1, None
        else:
            curve, scalar, _ = await reader.read_private_key(
                curve, self.private_key, self.passphrase
            )
        curves.check_strength(curve, allow_p192=attempt.allow_p192)

        draft = Key(
            id=new_id(),
            name=name,
            curve=curve.name,
            usage=" ".join(usage for usage in Usage if usage in self.usage),
            protection=protection,
            exportable=self.exportable,
            origin=Origin.GENERATED if scalar is None else Origin.IMPORTED,
            state=KeyState.ACTIVE,
            created_at=clock.now(),
            public_key="",
            description=self.description,
            tags=json.dumps(dict(self.tags)) if self.tags else "{}",
        )
        make = self._on_host if protection is Protection.HOST else self._in_device
        key = await make(attempt, draft, curve, scalar)
        attempt.key_id, attempt.row = key.id, key
        attempt.add_detail(f"public_key={key.public_key}")
        return key

    def _protection_under(self, rule: ProtectionRule) -> Protection:
        default = Protection.HOST if rule is ProtectionRule.HOST else Protection.DEVICE
        protection = self.protection or default
        if protection is Protection.HOST and rule is ProtectionRule.DEVICE_ONLY:
            raise Refusal(
                Code.UNSUPPORTED_PROTECTION,
                "This server makes and imports device keys only. Leave out protection.",
            )
        if protection is Protection.DEVICE and self.exportable:
            raise Refusal(
                Code.UNSUPPORTED_PROTECTION,
                "A device key is never exportable. Leave that out, or set protection to host.",
            )
        return protection

    async def _on_host(self, attempt: Attempt, key: Key, curve: Curve, scalar: bytes | None) -> Key:
        scalar = scalar or software.random_scalar(curve)
        public_key = await attempt.compute(jobs.PublicKey(HostKey(curve, scalar)), self.pin)
        key = key._replace(public_key=public_key.hex()).holding(scalar, attempt.wrapper)
        check_reopened(key, software.public_key(curve, key.reveal_scalar(attempt.wrapper)))
        return twins.with_mark(key, curve, scalar)

    async def _in_device(
        self, attempt: Attempt, key: Key, curve: Curve, scalar: bytes | None
    ) -> Key:
        if scalar is not None:
            key = twins.with_mark(key, curve, scalar)
        if key.twin_mark is not None:
            key = twins.kept_apart(key, await attempt.reader.marked(key.twin_mark))
        return await into_device(attempt, key, scalar, self.pin)

"""Signs with a stored key."""

from dataclasses import dataclass

from lutlock_service.access.actions import Action
from lutlock_service.backends.fallback import Pin
from lutlock_service.keys import curves
from lutlock_service.operations.attempt import Attempt
from lutlock_service.schemes.signatures import Signature, Terms


@dataclass(kw_only=True)
class Sign:
    key: str
    terms: Terms
    pin: Pin | None = None
    action = Action.SIGN

    async def perform(self, attempt: Attempt) -> Signature:
        key = await attempt.use_key(self.key)
        scheme = self.terms.settle(random_nonce=key.random_nonces)
        attempt.input, attempt.detail = scheme.for_the_record()
        attempt.use_software("Signing", self.pin)
        return scheme.sign(curves.BY_NAME[key.curve], key.reveal_scalar(attempt.wrapper))

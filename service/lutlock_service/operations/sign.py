"""Signs with a stored key."""

from dataclasses import dataclass

from lutlock_service.access.actions import Action
from lutlock_service.backends.fallback import Pin
from lutlock_service.operations.attempt import Attempt
from lutlock_service.schemes.signatures import Ecdsa, Signature, Terms


@dataclass(kw_only=True)
class Sign:
    key: str
    terms: Terms
    pin: Pin | None = None
    action = Action.SIGN

    async def perform(self, attempt: Attempt) -> Signature:
        key = await attempt.use_key(self.key)
        scheme = self.terms.settle()
        attempt.input, attempt.detail = scheme.for_the_record()
        if key.random_nonces and isinstance(scheme, Ecdsa):
            attempt.add_detail("nonce=random")
        job = scheme.job(key.reveal(attempt.wrapper), on_device=self.pin is Pin.DEVICE)
        return await attempt.compute(job, self.pin)

"""Checks a signature, against a stored key or a caller's public key."""

from dataclasses import dataclass

from lutlock_service.access.actions import Action
from lutlock_service.backends.fallback import Pin
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import curves, points, reader
from lutlock_service.keys.points import PublicKey
from lutlock_service.operations.attempt import Attempt
from lutlock_service.schemes.signatures import Scheme, Terms


@dataclass(kw_only=True, repr=False)
class Verify:
    """The result is why the signature is not valid, or None if it is."""

    key: str | None
    public_key: reader.Pasted | None
    curve: str | None
    terms: Terms
    signature: bytes
    pin: Pin | None = None
    action = Action.VERIFY

    async def perform(self, attempt: Attempt) -> str | None:
        signer = await self._signer(attempt)
        scheme = self.terms.settle()
        attempt.input, attempt.detail = scheme.for_the_record()
        attempt.use_software("Verifying", self.pin)
        objection = scheme.objection(signer, self.signature)
        valid = "false" if objection else "true"
        attempt.add_detail(f"fingerprint={points.fingerprint(signer.point)} valid={valid}")
        return objection

    async def _signer(self, attempt: Attempt) -> PublicKey:
        curve = None if self.curve is None else curves.read_curve(self.curve)
        if self.key is None and self.public_key is not None:
            xonly = self.terms.scheme is Scheme.SCHNORR
            return reader.read_public_key(curve, self.public_key, field="public_key", xonly=xonly)
        if self.key is None or self.public_key is not None:
            raise Refusal(Code.INVALID_REQUEST, "Send either key or public_key.")
        key = await attempt.use_key(self.key)
        if curve is not None and curve.name != key.curve:
            raise Refusal(Code.WRONG_CURVE, f"The key is on {key.curve}, not {curve.name}.")
        return PublicKey(curves.BY_NAME[key.curve], bytes.fromhex(key.public_key))

"""`POST /v1/keys/{key}/decrypt`."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter

from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.routes.fields import Computation, Data, KeyUse, any_spelling
from lutlock_service.operations.decrypt import Decrypt, Dialect

router = APIRouter(prefix="/v1", tags=["decrypt"], route_class=LeanRoute)


class DecryptRequest(Computation):
    scheme: Annotated[Dialect, any_spelling(Dialect)]
    ciphertext: Data
    """For HPKE, the encapsulated key and then the ciphertext."""
    suite: str | None = None
    """For HPKE, a KDF and an AEAD, as in `hkdf-sha256/aes-128-gcm`."""
    info: Data | None = None
    """For HPKE."""

    def with_key(self, key: str) -> Decrypt:
        return Decrypt(
            key=key,
            scheme=self.scheme,
            ciphertext=self.ciphertext,
            suite=self.suite,
            info=self.info or b"",
            pin=self.backend,
        )


@dataclass
class DecryptReply(KeyUse):
    plaintext: str


@router.post("/keys/{key}/decrypt")
async def decrypt(call: Call, key: str, body: DecryptRequest) -> DecryptReply:
    """Decrypt with a stored key. Every bad ciphertext gets one error."""
    released = await call.hsm.pipeline.run(call.caller, body.with_key(key))
    plaintext, key_id, backend, audit_seq = released
    return DecryptReply(key_id, backend, audit_seq, plaintext.hex())

"""`POST /v1/keys/{key}/sign` and `POST /v1/verify`."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter

from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.routes.fields import (
    Computation,
    CurveName,
    Data,
    KeyMaterial,
    KeyUse,
    Taproot,
    any_spelling,
)
from lutlock_service.backends.jobs import BackendName
from lutlock_service.operations.attempt import Released
from lutlock_service.operations.sign import Sign
from lutlock_service.operations.verify import Verify
from lutlock_service.schemes.digests import Hash
from lutlock_service.schemes.signatures import Scheme, Signature, SignatureFormat, Terms

router = APIRouter(prefix="/v1", tags=["signatures"], route_class=LeanRoute)


class SigningFields(Computation):
    digest: Data | None = None
    """Signed as it is, and never hashed again."""
    message: Data | None = None
    """Hashed with `hash`. Without one, Schnorr signs the message itself."""
    hash: Annotated[Hash | None, any_spelling(Hash)] = None
    scheme: Annotated[Scheme, any_spelling(Scheme)] = Scheme.ECDSA
    format: Annotated[SignatureFormat | None, any_spelling(SignatureFormat)] = None
    """For ECDSA. Without it, signing gives DER, and verifying takes either."""
    taproot: Taproot = None

    def terms(self) -> Terms:
        return Terms(
            scheme=self.scheme,
            digest=self.digest,
            message=self.message,
            hash=self.hash,
            format=self.format,
            taproot=self.taproot,
        )


class SignRequest(SigningFields):
    def with_key(self, key: str) -> Sign:
        return Sign(key=key, terms=self.terms(), pin=self.backend)


class VerifyRequest(SigningFields):
    key: str | None = None
    """A stored key's id, name or alias."""
    public_key: KeyMaterial | None = None
    curve: CurveName | None = None
    """Needed only for a compressed P-256 point, which is otherwise read as secp256k1."""
    signature: Data

    def operation(self) -> Verify:
        return Verify(
            key=self.key,
            public_key=self.public_key,
            curve=self.curve,
            terms=self.terms(),
            signature=self.signature,
            pin=self.backend,
        )


@dataclass
class SignReply(KeyUse):
    """ECDSA on secp256k1 has a low S and a `recovery_id`, which is otherwise null."""

    signature: str
    recovery_id: int | None


@dataclass
class VerifyReply:
    """`reason` says why a signature is not valid. `key_id` is null for a caller's public key."""

    valid: bool
    reason: str | None
    key_id: str | None
    backend: BackendName
    audit_seq: int


def sign_reply(released: Released[Signature]) -> SignReply:
    (signature, recovery_id), key_id, backend, audit_seq = released
    return SignReply(key_id, backend, audit_seq, signature.hex(), recovery_id)


@router.post("/keys/{key}/sign")
async def sign(call: Call, key: str, body: SignRequest) -> SignReply:
    """Sign a digest or a message with a stored key, given by its id, name or alias."""
    return sign_reply(await call.hsm.pipeline.run(call.caller, body.with_key(key)))


@router.post("/verify")
async def verify(call: Call, body: VerifyRequest) -> VerifyReply:
    """Check a signature. One that is wrong or malformed gets a 200 whose `valid` is false."""
    reason, key_id, backend, audit_seq = await call.hsm.pipeline.run(call.caller, body.operation())
    return VerifyReply(reason is None, reason, key_id or None, backend, audit_seq)

"""`POST /v1/keys/{key}/ecdh` and `POST /v1/ecdh`."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field, StrictInt

from lutlock.server.lean_route import Call, LeanRoute
from lutlock.server.routes.fields import (
    Computation,
    CurveName,
    Data,
    Input,
    KeyMaterial,
    KeyUse,
    any_spelling,
)
from lutlock_service.operations.attempt import Released
from lutlock_service.operations.ecdh import Ecdh, Exchange, OneTimeEcdh
from lutlock_service.schemes.kdf import Kdf, KdfName

router = APIRouter(prefix="/v1", tags=["ecdh"], route_class=LeanRoute)


class KdfRequest(Input):
    name: Annotated[KdfName, any_spelling(KdfName)]
    salt: Data | None = None
    """Only for HKDF."""
    info: Data | None = None
    """HKDF's info, X9.63's SharedInfo, or the Concat KDF's OtherInfo."""
    length: StrictInt | None = None
    """In bytes; 32 by default."""

    def read(self) -> Kdf:
        return Kdf(self.name, self.salt or b"", self.info or b"", self.length)


class EcdhRequest(Computation):
    peer_public_key: KeyMaterial = Field(repr=False)
    """A point, SPKI, a certificate or a JWK; as hex, base64 or PEM."""
    kdf: KdfRequest | None = None

    def with_key(self, key: str) -> Ecdh:
        kdf = self.kdf.read() if self.kdf else None
        return Ecdh(key, self.peer_public_key, kdf, self.backend)


class OneTimeEcdhRequest(EcdhRequest):
    curve: CurveName = "secp256k1"

    def operation(self) -> OneTimeEcdh:
        kdf = self.kdf.read() if self.kdf else None
        return OneTimeEcdh(self.curve, self.peer_public_key, kdf, self.backend)


@dataclass
class EcdhReply(KeyUse):
    """Without a `kdf`, the secret is the shared point's x coordinate, which is not yet a key."""

    shared_secret: str


@dataclass
class OneTimeEcdhReply(EcdhReply):
    """The peer needs `public_key`. `key_id` names the discarded key in the audit log."""

    public_key: str


def ecdh_reply(released: Released[bytes]) -> EcdhReply:
    secret, key_id, backend, audit_seq = released
    return EcdhReply(key_id, backend, audit_seq, secret.hex())


def one_time_ecdh_reply(released: Released[Exchange]) -> OneTimeEcdhReply:
    (public_key, secret), key_id, backend, audit_seq = released
    return OneTimeEcdhReply(key_id, backend, audit_seq, secret.hex(), public_key.hex())


@router.post("/keys/{key}/ecdh")
async def ecdh(call: Call, key: str, body: EcdhRequest) -> EcdhReply:
    """Agree a secret with a stored key, given by its id, name or alias."""
    return ecdh_reply(await call.hsm.pipeline.run(call.caller, body.with_key(key)))


@router.post("/ecdh")
async def one_time_ecdh(call: Call, body: OneTimeEcdhRequest) -> OneTimeEcdhReply:
    """Agree a secret with a key that is made for this request and then discarded."""
    return one_time_ecdh_reply(await call.hsm.pipeline.run(call.caller, body.operation()))

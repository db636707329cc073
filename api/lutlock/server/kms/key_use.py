"""Signing, verifying and key agreement."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

from lutlock.server.kms import metadata
from lutlock.server.kms.errors import AwsRefusal
from lutlock.server.kms.fields import Call, KeyRequest, Reply, blob, refused, write_blob
from lutlock_service.access.actions import Action
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys.key import Key
from lutlock_service.operations import ecdh, sign, verify
from lutlock_service.operations.attempt import Attempt, Operation, Released
from lutlock_service.schemes.signatures import Scheme, SignatureFormat, Terms


@dataclass
class _OnceFound[T]:
    """An operation that can be put together only when its key is known."""

    action: Action
    key: str
    operation: Callable[[Key], Operation[T]]
    dry_run: bool

    async def perform(self, attempt: Attempt) -> tuple[Key, T]:
        key = await attempt.use_key(self.key)
        result = await self.operation(key).perform(attempt)
        if self.dry_run:
            raise Refusal(Code.DRY_RUN, "The request would have been served, but DryRun is set.")
        return key, result


class _Use(KeyRequest):
    dry_run: bool = False

    async def _run[T](
        self, call: Call, operation: Callable[[Key], Operation[T]]
    ) -> Released[tuple[Key, T]]:
        whole = _OnceFound(self.action, self.key_id, operation, self.dry_run)
        return await call.hsm.pipeline.run(call.caller, whole)


class _Signing(_Use):
    message: Annotated[bytes, blob(4096)]
    message_type: Literal["RAW", "DIGEST"] = "RAW"
    signing_algorithm: str

    def _terms(self, key: Key) -> Terms:
        spec = metadata.spec(key)
        if self.signing_algorithm != spec.signing_algorithm:
            raise Refusal(
                Code.USAGE_FORBIDDEN,
                f"The SigningAlgorithm of an {spec.name} key is {spec.signing_algorithm}.",
            )
        is_digest = self.message_type == "DIGEST"
        return Terms(
            scheme=Scheme.ECDSA,
            digest=self.message if is_digest else None,
            message=None if is_digest else self.message,
            hash=spec.hash,
            format=SignatureFormat.DER,
            taproot=None,
        )

    def _reply(self, call: Call, key: Key, **result: object) -> Reply:
        return {"KeyId": call.key_arn(key.id), "SigningAlgorithm": self.signing_algorithm, **result}


class Sign(_Signing):
    action = Action.SIGN

    async def answer(self, call: Call) -> Reply:
        key, signature = (await self._run(call, self._operation)).result
        return self._reply(call, key, Signature=write_blob(signature.encoded))

    def _operation(self, key: Key) -> sign.Sign:
        return sign.Sign(key=key.id, terms=self._terms(key))


class Verify(_Signing):
    action = Action.VERIFY

    signature: Annotated[bytes, blob(6144)]

    async def answer(self, call: Call) -> Reply:
        (key, objection), *_, audit_seq = await self._run(call, self._operation)
        if objection:
            raise AwsRefusal("KMSInvalidSignatureException", objection, audit_seq=audit_seq)
        return self._reply(call, key, SignatureValid=True)

    def _operation(self, key: Key) -> verify.Verify:
        return verify.Verify(
            key=key.id,
            public_key=None,
            curve=None,
            terms=self._terms(key),
            signature=self.signature,
        )


class DeriveSharedSecret(_Use):
    action = Action.ECDH

    key_agreement_algorithm: Literal["ECDH"]
    public_key: Annotated[bytes, blob(8192)]
    recipient: Annotated[
        None, refused("No enclave's attestation is checked. Leave out Recipient.")
    ] = None

    async def answer(self, call: Call) -> Reply:
        key, secret = (await self._run(call, self._operation)).result
        return {
            "KeyId": call.key_arn(key.id),
            "SharedSecret": write_blob(secret),
            "KeyAgreementAlgorithm": self.key_agreement_algorithm,
            "KeyOrigin": metadata.origin(key),
        }

    def _operation(self, key: Key) -> ecdh.Ecdh:
        return ecdh.Ecdh(key=key.id, peer_public_key=self.public_key.hex())

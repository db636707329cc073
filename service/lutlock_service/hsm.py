"""The service as a front sees it: authenticate a caller, then run operations or read."""

from lutlock_service.access import policy, tokens
from lutlock_service.access.cache import RowCache
from lutlock_service.access.failures import FailureCounter
from lutlock_service.access.policy import Action
from lutlock_service.audit.chain import Record
from lutlock_service.backends.fallback import Fallback
from lutlock_service.custody import Admission, Custody, Status
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import names
from lutlock_service.keys.key import Key
from lutlock_service.operations.attempt import Caller, Means, Refused
from lutlock_service.operations.pipeline import Pipeline
from lutlock_service.seal import Wrapper
from lutlock_service.store.reader import Reader
from lutlock_service.store.rows import Rows


class Hsm:
    def __init__(self, custody: Custody, admission: Admission) -> None:
        self._custody = custody
        self._reader = Reader(admission.database, Rows(admission.keys.rows))
        self._cache = RowCache(self._reader)
        self._failures = FailureCounter(custody)
        backends = Fallback(custody, has_devices=admission.has_devices)
        means = Means(self._cache, Wrapper(admission.keys.wrapping), backends, admission.allow_p192)
        self.pipeline = Pipeline(means, custody)

    async def close(self) -> None:
        await self._failures.close()
        self._reader.close()

    async def authenticate(self, secret: str | None, request_id: str) -> Caller:
        epoch = self._cache.epoch
        token = None
        if secret:
            digest = tokens.digest_of(secret)
            token = self._cache.tokens.get(digest) or await self._cache.load_token(digest)
        try:
            return Caller(policy.check_token(token), epoch, request_id)
        except Refusal:
            self._failures.add()
            raise

    async def record(self, caller: Caller, action: Action, refusal: Refusal) -> Refusal:
        """Records a refusal made outside the pipeline, and returns the one to answer with."""
        if refusal.audit_seq is not None or refusal.code is Code.AUDIT_UNAVAILABLE:
            return refusal
        try:
            await self.pipeline.run(caller, Refused(action, refusal))
        except Refusal as recorded:
            refusal = recorded
        return refusal

    async def get_key(self, caller: Caller, reference: str) -> Key:
        await self._authorise_read(caller)
        return policy.check_found(await self._reader.key(names.read_reference(reference)))

    async def list_keys(self, caller: Caller, *, after: str, limit: int) -> list[Key]:
        await self._authorise_read(caller)
        return await self._reader.keys(after, limit)

    async def read_audit(
        self, caller: Caller, *, after: int, limit: int
    ) -> list[tuple[Record, bytes]]:
        await self._authorise_read(caller)
        return await self._reader.records(after, limit)

    async def status(self, caller: Caller) -> Status:
        await self._authorise_read(caller)
        return await self._custody.status()

    async def is_ready(self) -> bool:
        return (await self._custody.status()).audit_writable

    async def _authorise_read(self, caller: Caller) -> None:
        """A read has no commit to check its epoch, so it relies on no cached row."""
        policy.check_token(await self._cache.load_token(caller.token.digest))

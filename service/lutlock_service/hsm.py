"""The service as a front sees it: authenticate a caller, then run operations or read."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from lutlock_service.access import kms_credentials, policy, tokens
from lutlock_service.access.actions import Action
from lutlock_service.access.cache import RowCache
from lutlock_service.access.failures import FailureCounter
from lutlock_service.access.tokens import Token
from lutlock_service.audit import search
from lutlock_service.backends.fallback import Fallback
from lutlock_service.custody import Admission, Custody, SealStatus, Status
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import names
from lutlock_service.keys.alias import Alias
from lutlock_service.keys.key import Key
from lutlock_service.operations.attempt import Caller, Means, Refused
from lutlock_service.operations.pipeline import Pipeline
from lutlock_service.operations.reaper import Reaper
from lutlock_service.operations.seal import AskToSeal
from lutlock_service.seal import Wrapper
from lutlock_service.store.listing import Listing, Page
from lutlock_service.store.reader import Reader
from lutlock_service.store.rows import Rows

_UNRECORDABLE = (Code.AUDIT_UNAVAILABLE, Code.STORE_UNAVAILABLE, Code.SEALED)
_EPOCH_POLL = 1.0


class Hsm:
    def __init__(self, custody: Custody, admission: Admission) -> None:
        self._custody = custody
        self._reader = Reader(admission.database, Rows(admission.keys.rows))
        self._cache = RowCache(self._reader)
        self._wrapper = Wrapper(admission.keys.wrapping)
        self._failures = FailureCounter(custody)
        backends = Fallback(custody, has_devices=admission.has_devices)
        means = Means(
            self._reader,
            self._cache,
            self._wrapper,
            backends,
            custody,
            admission.allow_p192,
            admission.protection_rule,
        )
        self.pipeline = Pipeline(means, custody)
        self.reaper = Reaper(self._reader, custody)
        self._sweeping = asyncio.create_task(self.reaper.keep_sweeping())
        self._following = asyncio.create_task(self._follow_epoch())

    async def close(self) -> None:
        self._sweeping.cancel()
        self._following.cancel()
        self._cache.forget()
        await self._failures.close()
        self._reader.close()

    async def authenticate(self, secret: str | None, request_id: str) -> Caller:
        epoch = self._cache.epoch
        token = await self._cache.token(tokens.digest_of(secret)) if secret else None
        try:
            return Caller(policy.check_token(token), epoch, request_id)
        except Refusal:
            self._failures.add()
            raise

    async def authenticate_signed(
        self, access_key_id: str, check_signature: Callable[[str], None], request_id: str
    ) -> Caller:
        """`check_signature` is given the secret access key, and raises a `Refusal` if it must."""
        epoch = self._cache.epoch
        token_id = kms_credentials.token_id(access_key_id)
        found = await self._cache.token(token_id) if token_id else None
        try:
            token = policy.check_token(found if found and found.wrapped_kms_secret else None)
            check_signature(kms_credentials.reveal_secret(token, self._wrapper))
        except Refusal:
            self._failures.add()
            raise
        return Caller(token, epoch, request_id)

    async def record(self, caller: Caller, action: Action, refusal: Refusal) -> Refusal:
        """Records a refusal made outside the pipeline, and returns the one to answer with."""
        if refusal.audit_seq is not None or refusal.code in _UNRECORDABLE:
            return refusal
        try:
            await self.pipeline.run(caller, Refused(action, refusal))
        except Refusal as recorded:
            refusal = recorded
        return refusal

    async def authorise(self, caller: Caller, action: Action) -> None:
        """For a read. It has no commit to check its epoch, so it relies on no cached row."""
        await self._custody.check_open()
        token = await self._cache.load_token(caller.token.digest)
        policy.check_action(policy.check_token(token), action)

    async def get_key(self, caller: Caller, reference: str, action: Action = Action.GET_KEY) -> Key:
        await self.authorise(caller, action)
        key = await self._reader.key(names.read_reference(reference))
        return policy.check_found(caller.token, key)

    async def list_keys(self, caller: Caller, *, after: str, limit: int) -> Page[Key]:
        await self.authorise(caller, Action.LIST_KEYS)
        return await self._reader.page(Listing.keys, caller.scope, after=after, limit=limit)

    async def list_aliases(self, caller: Caller, *, after: str, limit: int) -> Page[Alias]:
        await self.authorise(caller, Action.LIST_ALIASES)
        return await self._reader.page(Listing.aliases, caller.scope, after=after, limit=limit)

    async def list_aliases_of(
        self, caller: Caller, reference: str, *, after: str, limit: int
    ) -> Page[Alias]:
        key = await self.get_key(caller, reference, Action.LIST_ALIASES)
        query = partial(Listing.aliases_of, key_id=key.id)
        return await self._reader.page(query, caller.scope, after=after, limit=limit)

    async def list_tokens(self, caller: Caller, *, after: str, limit: int) -> Page[Token]:
        await self.authorise(caller, Action.LIST_TOKENS)
        return await self._reader.page(Listing.tokens, caller.scope, after=after, limit=limit)

    async def read_audit(
        self, caller: Caller, wanted: search.Search, key: str | None = None
    ) -> search.Page:
        """`key` is an id, which need not be a stored key's, or a name or an alias."""
        await self.authorise(caller, Action.READ_AUDIT)
        if key is not None:
            key_id = names.read_reference(key)
            if not names.is_id(key_id):
                key_id = policy.check_found(caller.token, await self._reader.key(key_id)).id
            wanted = replace(wanted, key_id=key_id)
        return await self._reader.records(wanted)

    async def status(self, caller: Caller, action: Action = Action.READ_STATUS) -> Status:
        await self.authorise(caller, action)
        return await self._custody.status()

    async def seal(self, caller: Caller) -> SealStatus:
        await self.pipeline.run(caller, AskToSeal())
        return await self._custody.seal()

    async def _follow_epoch(self) -> None:
        """An idle worker too must drop its copy of a key that has been moved or destroyed."""
        while True:
            await asyncio.sleep(_EPOCH_POLL)
            self._cache.advance(await self._custody.epoch())

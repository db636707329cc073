"""A worker's copies of tokens, and of keys under each id, name or alias that was used.

Every copy is at least as new as `epoch`. A request carries the epoch under which it began, and
its commit checks it again if the store's has moved on. A stale copy can thus start work, but can
never release a result. Misses are not kept. A key that has been used stays unwrapped for as long as
its copy lasts, which shows no more than the wrapping key in the same memory does.
"""

import sys
from collections import OrderedDict
from collections.abc import Iterable
from time import monotonic
from typing import Any

from lutlock_driver.keys import HostKey
from lutlock_service.access.tokens import Token, TokenState
from lutlock_service.backends.openssl import KeptScalar
from lutlock_service.keys import names
from lutlock_service.keys.key import HeldKey, Key
from lutlock_service.seal import Wrapper
from lutlock_service.store.reader import Reader

CAPACITY = 20_000
"""Rows of each kind. The oldest goes first."""

LIFETIME = 60.0
"""Seconds. An old row that is put back for a moment raises no epoch, and must not stay."""

_COMMON = [Key._fields.index(name) for name in ("curve", "usage", "protection", "origin", "state")]
"""Their few values are shared among the copies, which then take less of a processor's cache."""

_DESCRIPTION, _TAGS = map(Key._fields.index, ("description", "tags"))


class _Copy(Key):
    _revealed: HostKey | HeldKey | None = None

    @classmethod
    def of(cls, key: Key) -> Key:
        """A copy is only ever used, never shown or changed, and labels can be large."""
        fields: list[Any] = list(key)
        for place in _COMMON:
            fields[place] = sys.intern(fields[place])
        fields[_DESCRIPTION], fields[_TAGS] = "", "{}"
        return cls._make(fields)

    def reveal(self, wrapper: Wrapper) -> HostKey | HeldKey:
        if self._revealed is None:
            self._revealed = super().reveal(wrapper)
        return self._revealed

    def reveal_scalar(self, wrapper: Wrapper) -> bytes:
        return KeptScalar(super().reveal_scalar(wrapper))


class RowCache:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.epoch = 0
        self._expiry = monotonic() + LIFETIME
        self.tokens: OrderedDict[str, Token] = OrderedDict()
        self.keys: OrderedDict[str, Key] = OrderedDict()

    def advance(self, epoch: int) -> None:
        """Takes the epoch of a commit. The database's own word for it is not believed."""
        if epoch > self.epoch or monotonic() > self._expiry:
            self.epoch, self._expiry = max(epoch, self.epoch), monotonic() + LIFETIME
            self.forget()

    def forget(self) -> None:
        # New mappings, so that a load still under way puts its row into a discarded one.
        self.tokens, self.keys = OrderedDict(), OrderedDict()

    async def token(self, reference: str) -> Token | None:
        """By its digest or its id."""
        token = self.tokens.get(reference)
        if token is None or token.state != TokenState.ACTIVE:  # It may have been resumed.
            return await self.load_token(reference)
        return token

    async def load_token(self, reference: str) -> Token | None:
        copies = self.tokens
        return _keep(copies, reference, await self._reader.token(reference))

    async def load_key(self, reference: str) -> Key | None:
        copies = self.keys
        key = await self._reader.key(reference)
        return _keep(copies, reference, key and _Copy.of(key))

    async def preload(self, references: Iterable[str]) -> None:
        """In one trip to the store."""
        copies = self.keys
        if missing := {names.read_reference(each) for each in references if each not in copies}:
            for reference, key in (await self._reader.keys(missing)).items():
                _keep(copies, reference, _Copy.of(key))


def _keep[R: (Key, Token)](copies: OrderedDict[str, R], name: str, row: R | None) -> R | None:
    copies.pop(name, None)
    if row is not None:
        copies[name] = row
        if len(copies) > CAPACITY:
            copies.popitem(last=False)
    return row

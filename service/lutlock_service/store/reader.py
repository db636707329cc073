"""A read-only view of the store. Queries run on threads, so a slow disk stalls no one."""

import asyncio
import logging
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from lutlock_service.access.scope import Scope
from lutlock_service.access.tokens import Token
from lutlock_service.audit import search
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import names
from lutlock_service.keys.key import Key
from lutlock_service.store import database
from lutlock_service.store.listing import Listing
from lutlock_service.store.rows import R, Rows

READ_TIMEOUT = 4.0
"""Seconds after which the caller is refused."""

T = TypeVar("T")

logger = logging.getLogger(__name__)


class ReadOnly:
    def __init__(self, location: database.Location) -> None:
        self._engine = database.open_engine(location, writable=False)

    async def read(self, query: Callable[[Connection], T]) -> T:
        def run() -> T:
            with self._engine.connect() as connection:
                return query(connection)

        try:
            async with asyncio.timeout(READ_TIMEOUT):
                return await asyncio.to_thread(run)
        except (SQLAlchemyError, TimeoutError) as error:
            logger.error("Cannot read the store: %s", database.cause(error))
            raise Refusal(Code.STORE_UNAVAILABLE, "The store cannot be read. Try again.") from None

    def close(self) -> None:
        self._engine.dispose()


class Reader(ReadOnly):
    def __init__(self, location: database.Location, rows: Rows) -> None:
        super().__init__(location)
        self._rows = rows

    async def token(self, reference: str) -> Token | None:
        """By its id or digest. A forged row is no token: its forger learns no more than others."""
        try:
            return await self.find(Token, "id" if names.is_id(reference) else "digest", reference)
        except Refusal as refusal:
            if refusal.code is not Code.STORE_TAMPERED:
                raise
            logger.error("%s", refusal.detail)
            return None

    async def find(self, kind: type[R], column: str, value: str) -> R | None:
        return await self.read(lambda store: self._rows.find(store, kind, column, value))

    async def key(self, reference: str) -> Key | None:
        """By its id, its name or an alias."""
        if names.is_id(reference):
            return await self.find(Key, "id", reference)
        if not names.is_name(reference):
            return None
        return await self.read(lambda store: self._rows.named_key(store, reference))

    async def has_led_to_deleted_key(self, alias_name: str) -> bool:
        return await self.read(lambda store: self._rows.has_led_to_deleted_key(store, alias_name))

    async def marked(self, twin_mark: str) -> list[Key]:
        return await self.read(lambda store: self._rows.marked(store, twin_mark))

    async def due_keys(self, now: str, limit: int) -> list[Key]:
        return await self.read(lambda store: self._rows.due_keys(store, now, limit))

    async def page(
        self, query: Callable[[Listing, Connection], T], within: Scope, *, after: str, limit: int
    ) -> T:
        listing = Listing(self._rows, within, after=after, limit=limit)
        return await self.read(lambda store: query(listing, store))

    async def records(self, wanted: search.Search) -> search.Page:
        return await self.read(lambda store: search.page(store, wanted))

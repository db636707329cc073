"""A read-only view of the store. Queries run on threads, so a slow disk stalls no one."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import cast

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from lutlock_service.access.scope import Scope
from lutlock_service.access.tokens import Token
from lutlock_service.audit import search
from lutlock_service.audit.group_commit import GroupCommit
from lutlock_service.errors import Code, Refusal, sealed
from lutlock_service.keys import names
from lutlock_service.keys.key import Key
from lutlock_service.store import database
from lutlock_service.store.listing import Listing
from lutlock_service.store.lookups import NAME_OR_ALIAS, Lookup, Lookups
from lutlock_service.store.rows import Row, Rows

READ_TIMEOUT = 4.0
"""Seconds after which the caller is refused."""


logger = logging.getLogger(__name__)


class ReadOnly:
    def __init__(self, location: database.Location) -> None:
        self._engine = database.open_engine(location, writable=False)

    async def read[T](self, query: Callable[[Connection], T]) -> T:
        def run() -> T:
            with self._engine.connect() as connection:
                return query(connection)

        return await _on_thread(None, run)

    def close(self) -> None:
        self._engine.dispose()


class Reader(ReadOnly):
    def __init__(self, location: database.Location, rows: Rows) -> None:
        super().__init__(location)
        self._rows = rows
        self._lookups = Lookups(self._engine, rows)
        self._thread = ThreadPoolExecutor(1, "lookups")
        self._group = GroupCommit(self._answer)
        self._is_closed = False

    def close(self) -> None:
        self._is_closed = True
        self._thread.submit(self._lookups.close)
        self._thread.shutdown(wait=False)
        super().close()

    async def token(self, reference: str) -> Token | None:
        """By its id or digest. A forged row is no token: its forger learns no more than others."""
        try:
            return await self.find(Token, "id" if names.is_id(reference) else "digest", reference)
        except Refusal as refusal:
            if refusal.code is not Code.STORE_TAMPERED:
                raise
            logger.error("%s", refusal.detail)
            return None

    async def find[R: Row](self, kind: type[R], column: str, value: str) -> R | None:
        [found] = await self._group.submit([Lookup(kind, column, value)])
        if isinstance(found, Refusal):
            raise found
        return cast("R | None", found)

    async def key(self, reference: str) -> Key | None:
        """By its id, its name or an alias."""
        column = _key_column(reference)
        return await self.find(Key, column, reference) if column else None

    async def keys(self, references: Iterable[str]) -> dict[str, Key]:
        """Likewise, all at once. Any that is absent or bad is left out."""
        lookups = [
            Lookup(Key, column, each) for each in references if (column := _key_column(each))
        ]
        found = zip(lookups, await self._group.submit(lookups), strict=True)
        return {lookup.value: key for lookup, key in found if isinstance(key, Key)}

    async def has_led_to_deleted_key(self, alias_name: str) -> bool:
        return await self.read(lambda store: self._rows.has_led_to_deleted_key(store, alias_name))

    async def marked(self, twin_mark: str) -> list[Key]:
        return await self.read(lambda store: self._rows.marked(store, twin_mark))

    async def due_keys(self, now: str, limit: int) -> list[Key]:
        return await self.read(lambda store: self._rows.due_keys(store, now, limit))

    async def page[T](
        self, query: Callable[[Listing, Connection], T], within: Scope, *, after: str, limit: int
    ) -> T:
        listing = Listing(self._rows, within, after=after, limit=limit)
        return await self.read(lambda store: query(listing, store))

    async def records(self, wanted: search.Search) -> search.Page:
        return await self.read(lambda store: search.page(store, wanted))

    async def _answer(self, lookups: Sequence[Lookup]) -> list[Row | Refusal | None]:
        if self._is_closed:  # A request that began before the seal.
            raise sealed()
        return await _on_thread(self._thread, partial(self._lookups.answer, lookups))


def _key_column(reference: str) -> str | None:
    if names.is_id(reference):
        return "id"
    return NAME_OR_ALIAS if names.is_name(reference) else None


async def _on_thread[T](thread: Executor | None, work: Callable[[], T]) -> T:
    try:
        async with asyncio.timeout(READ_TIMEOUT):
            return await asyncio.get_running_loop().run_in_executor(thread, work)
    except (SQLAlchemyError, TimeoutError) as error:
        logger.error("Cannot read the store: %s", database.cause(error))
        raise Refusal(Code.STORE_UNAVAILABLE, "The store cannot be read. Try again.") from None

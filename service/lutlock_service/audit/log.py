"""The running log: commits in groups on a thread of its own, and knows whether that is working."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection

from lutlock_service import clock
from lutlock_service.audit import stored_head
from lutlock_service.audit.chain import Head
from lutlock_service.audit.entry import Entry, Event, Receipt
from lutlock_service.audit.eraser import Eraser
from lutlock_service.audit.group_commit import GroupCommit
from lutlock_service.audit.scribe import PATIENCE, Scribe
from lutlock_service.audit.stored_head import Damaged
from lutlock_service.audit.writer import Writer
from lutlock_service.errors import Refusal, audit_unavailable, sealed
from lutlock_service.seal import AuditKeys, MasterKey
from lutlock_service.store import database
from lutlock_service.store.database import Location
from lutlock_service.store.rows import Rows

RETRY_INTERVAL = 0.5
WATCH_INTERVAL = 1.0


logger = logging.getLogger(__name__)


class AuditLog:
    def __init__(self, location: Location) -> None:
        self.head: Head | None = None
        """The newest that this process has seen. It outlasts a seal, which thus hides nothing."""
        self.writable = True
        self.damaged = False
        self._engine = database.open_engine(location, writable=True)
        self._connection: Connection | None = None
        self._loop = asyncio.get_running_loop()
        self._pen: tuple[AuditKeys, Writer] | None = None
        self.scribe = Scribe()
        self._group = GroupCommit(self._commit_group)
        self._eraser = Eraser()
        self._notes: list[Entry] = []
        self._noting: asyncio.Task[None] | None = None

    async def unseal(self, master: MasterKey) -> None:
        keys = master.audit_keys()
        self.head = await self.transact(lambda store: stored_head.lock(store, keys, self.head))
        self._pen = keys, Writer(keys, Rows(master.store_keys().rows))
        self._start_noting()

    def seal(self) -> None:
        self._pen = None

    async def commit(self, entries: Sequence[Entry]) -> list[Receipt]:
        return await self._group.submit(entries)

    def write(self, entries: Sequence[Entry]) -> list[Receipt]:
        """One commit. It blocks, so it is only for the scribe's thread."""
        if (pen := self._pen) is None:
            raise sealed()
        keys, writer = pen

        def extend(connection: Connection) -> tuple[Head, list[Receipt]]:
            if entries:
                return writer.append(connection, entries, self.head)
            return stored_head.lock(connection, keys, self.head), []

        try:
            self.head, receipts = self._transact(extend)
            assert self._connection is not None
            self._eraser.after_commit(self._connection, entries)
        except Exception as error:
            self._loop.call_soon_threadsafe(self.fail, error)
            raise audit_unavailable() from None
        if entries and not self.writable:
            self._loop.call_soon_threadsafe(self._recover)
        return receipts

    def fail(self, error: Exception) -> None:
        newly_damaged = isinstance(error, Damaged) and not self.damaged
        if self.writable or newly_damaged:
            logger.error("The audit log cannot be written: %s", database.cause(error))
        if self.writable:
            # Retrying this note is also how an idle server learns that it has recovered.
            self.note(Event.AUDIT_INTERRUPTED, f"since={clock.now()}")
        self.writable, self.damaged = False, self.damaged or newly_damaged

    async def refresh(self) -> None:
        """Checks the stored head, and learns of what other replicas have written."""
        if self.writable:  # If it is not, a note is being tried again and again.
            with suppress(Refusal):
                await self.commit([])

    async def watch(self) -> None:
        """Until cancelled. An idle server too must notice that its log has gone."""
        while True:
            await asyncio.sleep(WATCH_INTERVAL)
            await self.refresh()

    def note(self, event: Event, detail: str | None = None) -> None:
        """Records what the service saw for itself, trying for as long as it takes."""
        self._notes.append(Entry(event, detail=detail))
        self._start_noting()

    async def transact[T](self, work: Callable[[Connection], T]) -> T:
        return await self.scribe.do(partial(self._transact, work))

    async def close(self) -> None:
        if self._noting is not None:
            await asyncio.wait([self._noting], timeout=PATIENCE)
            self._noting.cancel()
        self.scribe.close()
        self._let_go()
        self._engine.dispose()

    def _start_noting(self) -> None:
        if self._noting is None or self._noting.done():
            self._noting = asyncio.create_task(self._commit_notes())

    async def _commit_notes(self) -> None:
        while self._pen and (notes := self._notes.copy()):
            try:
                await self.commit(notes)
            except Refusal:
                await asyncio.sleep(RETRY_INTERVAL)
            else:
                del self._notes[: len(notes)]

    async def _commit_group(self, entries: Sequence[Entry]) -> list[Receipt]:
        try:
            return await self.scribe.do(partial(self.write, entries))
        except TimeoutError as error:
            self.fail(error)
            raise audit_unavailable() from None

    def _recover(self) -> None:
        if not self.writable:
            self.writable, self.damaged = True, False
            logger.info("The audit log is being written again")

    def _transact[T](self, work: Callable[[Connection], T]) -> T:
        connection = self._connection = self._connection or self._engine.connect()
        try:
            result = database.write(connection, work)
            if not database.is_in_place(connection):
                raise Damaged("its file was removed or replaced")
        except Exception:
            self._let_go()  # The pool cleans it up.
            raise
        return result

    def _let_go(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

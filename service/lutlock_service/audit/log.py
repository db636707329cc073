"""The running log: commits in groups on a thread of its own, and knows whether that is working."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lutlock_service import clock
from lutlock_service.audit.chain import Head
from lutlock_service.audit.entry import Entry, Event, Receipt
from lutlock_service.audit.group_commit import GroupCommit, audit_unavailable
from lutlock_service.audit.writer import Writer
from lutlock_service.errors import Refusal
from lutlock_service.store import database

COMMIT_TIMEOUT = 4.0
"""Seconds after which callers are refused. The commit itself may still complete."""

RETRY_INTERVAL = 0.5

logger = logging.getLogger(__name__)


class AuditLog:
    def __init__(self, path: Path, writer: Writer, head: Head) -> None:
        self.head = head
        self.writable = True
        self._engine = database.open_engine(path, writable=True)
        self._writer = writer
        self._thread = ThreadPoolExecutor(1, "audit")
        self._group = GroupCommit(self._commit_group)
        self._notes: list[Entry] = []
        self._noting: asyncio.Task[None] | None = None

    async def commit(self, entries: Sequence[Entry]) -> list[Receipt]:
        return await self._group.submit(entries)

    def note(self, event: Event, detail: str | None = None) -> None:
        """Records what the service saw for itself, trying for as long as it takes."""
        self._notes.append(Entry(event, detail=detail))
        if self._noting is None or self._noting.done():
            self._noting = asyncio.create_task(self._commit_notes())

    async def close(self) -> None:
        if self._noting is not None:
            await asyncio.wait([self._noting], timeout=COMMIT_TIMEOUT)
            self._noting.cancel()
        self._thread.shutdown(cancel_futures=True)
        self._engine.dispose()

    async def _commit_notes(self) -> None:
        while notes := self._notes.copy():
            try:
                await self.commit(notes)
            except Refusal:
                await asyncio.sleep(RETRY_INTERVAL)
            else:
                del self._notes[: len(notes)]

    async def _commit_group(self, entries: Sequence[Entry]) -> list[Receipt]:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(COMMIT_TIMEOUT):
                receipts = await loop.run_in_executor(self._thread, self._write, entries)
        except Exception as error:
            if self.writable:
                self.writable = False
                logger.error("The audit log cannot be written: %s", _cause(error))
                # Retrying this note is also how an idle server learns that it has recovered.
                self.note(Event.AUDIT_INTERRUPTED, f"since={clock.now()}")
            raise audit_unavailable() from None
        if not self.writable:
            self.writable = True
            logger.info("The audit log is being written again")
        return receipts

    def _write(self, entries: Sequence[Entry]) -> list[Receipt]:
        with self._engine.begin() as connection:
            head, receipts = self._writer.append(connection, entries, self.head)
        self.head = head
        return receipts


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"a commit took more than {COMMIT_TIMEOUT:g} seconds"
    return str(error.__cause__ or error)

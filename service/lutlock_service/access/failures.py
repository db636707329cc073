"""Records bad tokens by count, so that a stranger cannot fill the disk."""

import asyncio
from contextlib import suppress

from lutlock_service.audit.entry import ANONYMOUS, Entry, Event
from lutlock_service.custody import Custody
from lutlock_service.errors import Code, Refusal

INTERVAL = 10.0
"""Seconds between one worker's records, at least. A first failure is recorded at once."""


class FailureCounter:
    def __init__(self, custody: Custody) -> None:
        self._custody = custody
        self._count = 0
        self._task: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()

    def add(self) -> None:
        self._count += 1
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._record_until_quiet())

    async def close(self) -> None:
        self._closing.set()
        if self._task is not None:
            await self._task

    async def _record_until_quiet(self) -> None:
        while self._count and not self._closing.is_set():
            await self._record()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), INTERVAL)
        if self._count:
            await self._record()

    async def _record(self) -> None:
        count = self._count
        entry = Entry(Event.AUTHENTICATE, ANONYMOUS, Code.UNAUTHENTICATED, detail=f"count={count}")
        with suppress(Refusal):  # The log is failing; the count waits for the next record.
            await self._custody.commit([entry])
            self._count -= count

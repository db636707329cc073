"""Lets concurrent callers share one commit.

There is no timer: whatever arrives during one commit forms the next. A lone request waits for
nothing, and groups grow with the load.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from lutlock_service.audit.entry import Entry, Receipt
from lutlock_service.errors import Code, Refusal

_Waiter = tuple[Sequence[Entry], asyncio.Future[list[Receipt]]]


def audit_unavailable() -> Refusal:
    return Refusal(
        Code.AUDIT_UNAVAILABLE,
        "The audit log cannot be written, so nothing is released. Try again; the server's log "
        "gives the cause.",
    )


class GroupCommit:
    def __init__(self, commit: Callable[[Sequence[Entry]], Awaitable[list[Receipt]]]) -> None:
        self._commit = commit
        self._loop = asyncio.get_running_loop()
        self._waiting: list[_Waiter] = []
        self._task: asyncio.Task[None] | None = None

    def submit(self, entries: Sequence[Entry]) -> asyncio.Future[list[Receipt]]:
        """Resolves once the entries are durable, in order and with nothing between them."""
        future: asyncio.Future[list[Receipt]] = self._loop.create_future()
        self._waiting.append((entries, future))
        if self._task is None:
            self._task = self._loop.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            try:
                receipts = await self._commit([entry for entries, _ in group for entry in entries])
            except Refusal as refusal:
                # Those in line fail too, or each would wait out a time limit of its own.
                group, self._waiting = group + self._waiting, []
                for _, future in group:
                    if not future.cancelled():
                        future.set_exception(Refusal(refusal.code, refusal.detail))
                continue
            start = 0
            for entries, future in group:
                if not future.cancelled():
                    future.set_result(receipts[start : start + len(entries)])
                start += len(entries)
        self._task = None

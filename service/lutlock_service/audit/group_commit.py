"""Lets concurrent callers share one commit, or one query.

There is no timer: whatever arrives during one commit forms the next. A lone request waits for
nothing, and groups grow with the load.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from lutlock_service.errors import Refusal

type Group[E, R] = list[tuple[Sequence[E], asyncio.Future[list[R]]]]


class GroupCommit[E, R]:
    def __init__(self, commit: Callable[[Sequence[E]], Awaitable[list[R]]]) -> None:
        self._commit = commit
        self._loop = asyncio.get_running_loop()
        self._waiting: Group[E, R] = []
        self._task: asyncio.Task[None] | None = None

    def submit(self, entries: Sequence[E]) -> asyncio.Future[list[R]]:
        """The entries stay in order, with nothing between them."""
        future: asyncio.Future[list[R]] = self._loop.create_future()
        self._waiting.append((entries, future))
        if self._task is None:
            self._task = self._loop.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            try:
                receipts = await self._commit([entry for entries, _ in group for entry in entries])
            except Exception as error:
                # Those in line fail too, or each would wait out a time limit of its own.
                group, self._waiting = group + self._waiting, []
                fail(group, error)
            else:
                share_out(group, receipts)
        self._task = None


def share_out[E, R](group: Group[E, R], receipts: list[R]) -> None:
    start = 0
    for entries, future in group:
        if not future.done():
            future.set_result(receipts[start : start + len(entries)])
        start += len(entries)


def fail[E, R](group: Group[E, R], error: Exception) -> None:
    """Each gets a copy of a refusal, or its traceback would gather the frames of them all."""
    for _, future in group:
        if not future.done():
            is_refusal = isinstance(error, Refusal)
            future.set_exception(Refusal(*error.args) if is_refusal else error)

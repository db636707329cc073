"""The thread on which the log is written, so that a slow disk holds up nothing else.

An executor would do, but its locks and futures cost as much as a small commit.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")

_Job = tuple[Callable[[], Any], asyncio.Future[Any]]


class Scribe:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._thread = Thread(target=self._work, name="audit", daemon=True)
        self._thread.start()

    async def do(self, work: Callable[[], T], seconds: float) -> T:
        """After a `TimeoutError`, work that has begun may still complete. Other work is dropped."""
        outcome: asyncio.Future[T] = self._loop.create_future()
        timer = self._loop.call_later(seconds, _give_up, outcome, seconds)
        self._jobs.put((work, outcome))
        try:
            return await outcome
        finally:
            timer.cancel()

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _work(self) -> None:
        while job := self._jobs.get():
            self._run(*job)
            del job  # It may hold keys, which must not outlast a seal.

    def _run(self, work: Callable[[], object], outcome: asyncio.Future[Any]) -> None:
        if outcome.done():
            return
        try:
            self._loop.call_soon_threadsafe(_settle, outcome.set_result, work())
        except Exception as error:
            self._loop.call_soon_threadsafe(_settle, outcome.set_exception, error)


def _give_up(outcome: asyncio.Future[Any], seconds: float) -> None:
    _settle(outcome.set_exception, TimeoutError(f"the store took more than {seconds:g} seconds"))


def _settle(setter: Callable[[Any], None], value: object) -> None:
    with suppress(asyncio.InvalidStateError):  # The caller has gone.
        setter(value)

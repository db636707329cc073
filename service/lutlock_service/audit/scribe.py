"""The thread on which the log is written, so that a slow disk holds up nothing else.

It has an event loop of its own, which each commit blocks.
"""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from threading import Thread
from typing import Any

import uvloop

PATIENCE = 4.0
"""Seconds after which callers are refused. Work that has begun by then may still complete."""


class Scribe:
    def __init__(self) -> None:
        self._runner = asyncio.Runner(loop_factory=uvloop.new_event_loop)
        self._loop = self._runner.get_loop()
        self._loop.set_exception_handler(asyncio.get_running_loop().get_exception_handler())
        self._thread = Thread(target=self._run, name="audit", daemon=True)
        self._thread.start()

    def start(self, coroutine: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    async def do[T](self, work: Callable[[], T]) -> T:
        """Raises `TimeoutError` if it is not done in time."""
        outcome: Future[T] = Future()

        def attempt() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(work())
                except Exception as error:
                    outcome.set_exception(error)

        self._loop.call_soon_threadsafe(attempt)
        try:
            async with asyncio.timeout(PATIENCE):
                return await asyncio.wrap_future(outcome)
        except TimeoutError:
            raise too_slow() from None

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _run(self) -> None:
        with self._runner:
            self._loop.run_forever()


def too_slow() -> TimeoutError:
    return TimeoutError(f"the store took more than {PATIENCE:g} seconds")

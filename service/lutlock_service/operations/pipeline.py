"""Authorise, load, compute, audit, release.

Every use of a key passes through here, whichever front it came from. An operation can reach a key
or a backend only through its `Attempt`, which checks and notes what it does. Its result stays here
until the record of it is durable.

An operation that the commit finds to have worked from an outdated row, such as an alias that has
been moved, is recorded as such and run again.
"""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar, cast

from lutlock_service.custody import Custody
from lutlock_service.errors import Code, Refusal
from lutlock_service.operations.attempt import Attempt, Caller, Means, Operation, Released

BATCH_LANES = 8
"""Operations of a batch under way at once: they keep a device busy, but never fill its queue."""

LANE_SECONDS = 0.0005
"""How long a lane computes before all other requests get a turn. Curves differ tenfold in cost."""

MOST_TRIES = 4

T = TypeVar("T")


class Pipeline:
    def __init__(self, means: Means, custody: Custody) -> None:
        self._means = means
        self._custody = custody
        self._turnstile = asyncio.Lock()

    async def run(self, caller: Caller, operation: Operation[T]) -> Released[T]:
        attempt = Attempt(self._means, caller, operation)
        await attempt.run()
        [outcome] = await self._commit([attempt])
        if _has_code(outcome, Code.CHANGED_MEANWHILE):
            [outcome] = await self.run_batch(caller, [operation], MOST_TRIES - 1)
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome

    async def run_batch(
        self, caller: Caller, operations: Sequence[Operation[Any]], tries: int = MOST_TRIES
    ) -> list[Released[Any] | Refusal]:
        """Independent operations, which share one commit. Each fails or succeeds by itself."""
        attempts = [Attempt(self._means, caller, operation) for operation in operations]
        queue = iter(attempts)
        await asyncio.gather(*(self._lane(queue) for _ in range(BATCH_LANES)))
        outcomes = await self._commit(attempts)
        if all(_has_code(outcome, Code.UNAUTHENTICATED) for outcome in outcomes):
            raise cast(Refusal, outcomes[0])  # As it would be if the token had not been cached.
        outdated = [n for n, each in enumerate(outcomes) if _has_code(each, Code.CHANGED_MEANWHILE)]
        if outdated and tries > 1:
            # The other outcomes are on record by now, and must not be lost.
            with suppress(Refusal):
                again = await self.run_batch(caller, [operations[n] for n in outdated], tries - 1)
                for place, outcome in zip(outdated, again, strict=True):
                    outcomes[place] = outcome
        return outcomes

    async def _lane(self, queue: Iterator[Attempt]) -> None:
        """One lane, of all the batches', computes in each round of the event loop."""
        turn_ends = 0.0
        for attempt in queue:
            if time.monotonic() > turn_ends:
                async with self._turnstile:
                    await asyncio.sleep(0)
                turn_ends = time.monotonic() + LANE_SECONDS
            await attempt.run()

    async def _commit(self, attempts: Sequence[Attempt]) -> list[Released[Any] | Refusal]:
        receipts = await self._custody.commit([attempt.entry() for attempt in attempts])
        self._means.cache.advance(receipts[-1].epoch)
        return [a.release(receipt) for a, receipt in zip(attempts, receipts, strict=True)]


def _has_code(outcome: Released[Any] | Refusal, code: Code) -> bool:
    return isinstance(outcome, Refusal) and outcome.code is code

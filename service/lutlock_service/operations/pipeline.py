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
from typing import Any, cast

from lutlock_service.custody import Custody
from lutlock_service.errors import Code, Refusal
from lutlock_service.operations.attempt import Attempt, Caller, Means, Operation, Released

BATCH_LANES = 8
"""Operations of a batch under way at once: they keep a device busy, but never fill its queue."""

LANE_SECONDS = 0.002
"""How long a lane computes before all other requests get a turn. Curves differ tenfold in cost."""

MOST_TRIES = 4


class Pipeline:
    def __init__(self, means: Means, custody: Custody) -> None:
        self._means = means
        self._custody = custody
        self._turnstile = asyncio.Lock()

    async def run[T](self, caller: Caller, operation: Operation[T]) -> Released[T]:
        attempt = Attempt(self._means, caller, operation)
        await attempt.run()
        [receipt] = await self._custody.commit([attempt.entry()])
        self._means.cache.advance(receipt.epoch)
        outcome = attempt.release(receipt)
        if not isinstance(outcome, Refusal):
            return outcome
        if outcome.code is Code.CHANGED_MEANWHILE:
            [outcome] = await self.run_batch(caller, [operation], MOST_TRIES - 1)
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome

    async def run_batch(
        self, caller: Caller, operations: Sequence[Operation[Any]], tries: int = MOST_TRIES
    ) -> list[Released[Any] | Refusal]:
        """Independent operations, which share one commit. Each fails or succeeds by itself."""
        attempts = [Attempt(self._means, caller, operation) for operation in operations]
        await self._means.cache.preload(filter(None, (getattr(op, "key", "") for op in operations)))
        queue = iter(attempts)
        if self._means.backends.has_devices:
            await asyncio.gather(*(self._lane(queue) for _ in range(BATCH_LANES)))
        else:
            await self._lane(queue)
        receipts = await self._custody.commit([attempt.entry() for attempt in attempts])
        self._means.cache.advance(receipts[-1].epoch)
        outcomes = list(map(Attempt.release, attempts, receipts, strict=True))
        codes = {n: each.code for n, each in enumerate(outcomes) if isinstance(each, Refusal)}
        if list(codes.values()).count(Code.UNAUTHENTICATED) == len(outcomes):
            raise cast(Refusal, outcomes[0])  # As it would be if the token had not been cached.
        outdated = [n for n, code in codes.items() if code is Code.CHANGED_MEANWHILE]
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

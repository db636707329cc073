"""Destroys the keys whose deletion is due.

Every worker of every replica runs one, so none depends on another. A destruction is a change like
any other: it stands only if the row is still the one that was read, so a restore that is committed
first wins, and no key is destroyed twice.

A wall clock may be wrong, and a destruction cannot be undone. So a reaper's time never runs ahead
of the monotonic clock, and it destroys only what it has itself seen due for `GRACE`.
"""

import asyncio
import logging
import secrets
from datetime import timedelta
from time import monotonic

from lutlock_service import clock
from lutlock_service.audit.entry import Entry, Event
from lutlock_service.custody import Custody
from lutlock_service.errors import Refusal
from lutlock_service.keys.key import Key, KeyState
from lutlock_service.store.reader import Reader

INTERVAL = 60.0
"""Seconds between sweeps, at most. Each wait is random, so that workers seldom sweep together."""

GRACE = timedelta(hours=12)
"""Well under a day, or a server that is restarted daily would never destroy a key."""

KEYS_A_SWEEP = 20_000
KEYS_A_COMMIT = 100

logger = logging.getLogger(__name__)


class Reaper:
    def __init__(self, reader: Reader, custody: Custody) -> None:
        self._reader = reader
        self._custody = custody
        self._start, self._monotonic_start = clock.now(), monotonic()
        self._watched: set[tuple[str, int]] = set()
        self._watch_ends = timedelta()

    async def keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(secrets.SystemRandom().uniform(INTERVAL / 2, INTERVAL))
            try:
                await self.sweep()
            except Refusal as refusal:
                logger.warning("Deletions that are due must wait: %s", refusal.detail)

    async def sweep(self) -> None:
        uptime = timedelta(seconds=monotonic() - self._monotonic_start)
        if self._watched and uptime < self._watch_ends:
            return
        now = min(clock.now(), clock.after(uptime, self._start))
        due = await self._reader.due_keys(now, KEYS_A_SWEEP)
        doomed = [_destruction(key) for key in due if (key.id, key.seq) in self._watched]
        for start in range(0, len(doomed), KEYS_A_COMMIT):
            receipts = await self._custody.commit(doomed[start : start + KEYS_A_COMMIT])
            if any(receipt.refusal for receipt in receipts):
                return  # Another worker is at it.
        self._watched = {(key.id, key.seq) for key in due} - self._watched
        self._watch_ends = uptime + GRACE
        if self._watched:
            logger.warning(
                "Keys due, to be destroyed in %s hours: %d",
                GRACE // timedelta(hours=1),
                len(self._watched),
            )


def _destruction(key: Key) -> Entry:
    # The twin mark stays: the key's signatures outlive it, and its scalar could be imported again.
    remains = key._replace(
        state=KeyState.DESTROYED, wrapped_scalar="", delete_at=None, restores_to=None
    )
    return Entry(Event.DESTROY_KEY, key_id=key.id, detail=f"delete_at={key.delete_at}", row=remains)

"""Destroys the keys whose deletion is due.

Every worker of every replica runs one, so none depends on another. A destruction is a change like
any other: it stands only if the row is still the one that was read, so a restore that is committed
first wins, and no key is destroyed twice.
"""

import asyncio
import logging
import secrets

from lutlock_service import clock
from lutlock_service.audit.entry import Entry, Event
from lutlock_service.custody import Custody
from lutlock_service.errors import Refusal
from lutlock_service.keys.key import Key, KeyState
from lutlock_service.store.reader import Reader

INTERVAL = 60.0
"""Seconds between sweeps, at most. Each wait is random, so that workers seldom sweep together."""

KEYS_A_COMMIT = 100

logger = logging.getLogger(__name__)


class Reaper:
    def __init__(self, reader: Reader, custody: Custody) -> None:
        self._reader = reader
        self._custody = custody

    async def keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(secrets.SystemRandom().uniform(INTERVAL / 2, INTERVAL))
            try:
                await self.sweep()
            except Refusal as refusal:
                logger.warning("Deletions that are due must wait: %s", refusal.detail)

    async def sweep(self) -> None:
        while due := await self._reader.due_keys(clock.now(), KEYS_A_COMMIT):
            receipts = await self._custody.commit([_destruction(key) for key in due])
            if any(receipt.refusal for receipt in receipts):
                return  # Another worker is at it.


def _destruction(key: Key) -> Entry:
    # The twin mark stays: the key's signatures outlive it, and its scalar could be imported again.
    remains = key._replace(
        state=KeyState.DESTROYED, wrapped_scalar="", delete_at=None, restores_to=None
    )
    return Entry(Event.DESTROY_KEY, key_id=key.id, detail=f"delete_at={key.delete_at}", row=remains)

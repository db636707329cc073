"""A worker's way to the service, which it has only while the parent is unsealed.

The parent refuses every commit and read from the moment it is sealed, so a worker that has not
heard yet can release nothing. The gate only makes it let go of its keys.
"""

import asyncio
from contextlib import suppress

from lutlock_service.custody import Custody
from lutlock_service.hsm import Hsm


class Gate:
    def __init__(self, custody: Custody) -> None:
        self.custody = custody
        self.hsm: Hsm | None = None
        self._keeping: asyncio.Task[None] | None = None

    async def open(self) -> Hsm:
        """Raises a `Refusal` while sealed."""
        if self.hsm is None:
            admission = await self.custody.admit()
            if self.hsm is None:  # Another request may have come first.
                self.hsm = Hsm(self.custody, admission)
                self._keeping = asyncio.create_task(self._keep())
        return self.hsm

    async def close(self) -> None:
        if self._keeping is not None:
            self._keeping.cancel()
            with suppress(asyncio.CancelledError):
                await self._keeping
        await self._let_go()

    async def _keep(self) -> None:
        await self.custody.until_sealed()
        await self._let_go()

    async def _let_go(self) -> None:
        hsm, self.hsm = self.hsm, None
        if hsm is not None:
            await hsm.close()

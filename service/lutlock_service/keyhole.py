"""Where a sealed server is offered material. Anyone may come, so it takes no lock and no record."""

import asyncio
import logging
from time import monotonic

from lutlock_service.data_directory import DataDirectory
from lutlock_service.errors import Code, Refusal, SetupError
from lutlock_service.seal import MasterKey
from lutlock_service.store.reader import ReadOnly
from lutlock_service.unsealing import Seal, Unsealing

SHARES_LIFETIME = 3600.0
"""Seconds from the first share. After that, one holder could finish what others had given up."""

WARNING_INTERVAL = 10.0

logger = logging.getLogger(__name__)


class Keyhole:
    def __init__(self, directory: DataDirectory) -> None:
        self.seal = directory.read_seal()
        self.refused = 0
        self._store = ReadOnly(directory.database)
        self._unsealing = Unsealing(self.seal)
        self._expiry: asyncio.TimerHandle | None = None
        self._next_warning = 0.0

    @property
    def entered(self) -> int:
        return self._unsealing.entered

    async def follow_rekey(self) -> None:
        if (seal := await self._store.read(Seal.read)) != self.seal:
            self.seal = seal
            self.forget_shares()

    def offer(self, material: str) -> MasterKey | None:
        try:
            master = self._unsealing.add(material)
        except SetupError as error:
            self.refused += 1
            if monotonic() >= self._next_warning:
                self._next_warning = monotonic() + WARNING_INTERVAL
                logger.warning("Wrong unseal material, %d so far: %s", self.refused, error)
            raise Refusal(Code.WRONG_UNSEAL_MATERIAL, str(error)) from None
        if self.entered and self._expiry is None:
            loop = asyncio.get_running_loop()
            self._expiry = loop.call_later(SHARES_LIFETIME, self.forget_shares)
        return master

    def forget_shares(self) -> None:
        if self._expiry is not None:
            self._expiry.cancel()
        self._unsealing, self._expiry = Unsealing(self.seal), None

    def close(self) -> None:
        self.forget_shares()
        self._store.close()

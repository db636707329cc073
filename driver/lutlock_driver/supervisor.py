"""Keeps the device at one URL in service whenever it can be."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Self

from lutlock_driver import address
from lutlock_driver.channel import DEADLINE
from lutlock_driver.device import Device
from lutlock_driver.errors import DeviceFailure, ResearchBuild
from lutlock_driver.known_answers import check_known_answers
from lutlock_driver.session import Credentials

_RETRY_SECONDS = 0.25
_HEARTBEAT_SECONDS = 1.0
_BACK_OFF_SECONDS = (1.0, 2.0, 4.0, 8.0)
"""After each refusal in a row. The port is free meanwhile."""


class Unwelcome(Exception):  # noqa: N818
    """The device works, but its host will not use it."""


class Supervisor:
    """Use as `async with Supervisor(url) as supervisor`, which waits for the first attempt.

    `on_change(device, reason)` is told how that attempt went, and then of every change: it gets
    the device on entering service, and None on leaving. It must not block or raise. It is also told
    of each new reason to refuse one.

    `admit(device)` sees a device that has proved its identity, and has been sent no key or secret.
    It may unlock the device, or raise `Unwelcome`.
    """

    def __init__(
        self,
        url: str,
        *,
        credentials: Credentials | None = None,
        admit: Callable[[Device], Awaitable[None]] | None = None,
        on_change: Callable[[Device | None, str], None] = lambda device, reason: None,
        deadline: float = DEADLINE,
    ) -> None:
        address.parse(url)  # No retry would mend a malformed URL.
        self.url = url
        self.reason = "not yet opened"
        """Why the device is, or is not, in service."""
        self.refusal: Exception | None = None
        """Set while that is because it was refused, by `admit` or as a research build."""
        self.left_unlocked = False
        """Whether the last device was let go while it may have had its wrapping key."""
        self._credentials, self._admit = credentials, admit
        self._on_change = on_change
        self._deadline = deadline
        self._device: Device | None = None
        self._attempted = asyncio.Event()

    @property
    def device(self) -> Device | None:
        """The device, while it is in service."""
        return self._device if self._device and self._device.failure is None else None

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._supervise())
        try:
            await self._attempted.wait()
        except asyncio.CancelledError:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await self._task

    async def _supervise(self) -> None:
        refusals = 0
        while True:
            try:
                await self._serve()
            except (Unwelcome, ResearchBuild) as refusal:
                self._report(None, str(refusal), refusal)
                await asyncio.sleep(_BACK_OFF_SECONDS[refusals])
                refusals = min(refusals + 1, len(_BACK_OFF_SECONDS) - 1)
            except Exception as error:  # Anyone on the wire can answer, and must not end the watch.
                strange = f"the device could not be understood ({type(error).__name__})"
                self._report(None, str(error) if isinstance(error, DeviceFailure) else strange)
                refusals = 0
                await asyncio.sleep(_RETRY_SECONDS)

    async def _serve(self) -> None:
        device = await Device.open(self.url, credentials=self._credentials, deadline=self._deadline)
        try:
            if self._admit:
                await self._admit(device)
            await check_known_answers(device)
            self._report(device, "passed its known-answer test")
            # The heartbeat finds a device that froze while idle, before a request waits on it.
            while True:
                await device.ended(within=_HEARTBEAT_SECONDS)
                await device.ping()
        finally:
            self.left_unlocked = device.was_sent_secret and device.failure is None
            await device.close()

    def _report(self, device: Device | None, reason: str, refusal: Exception | None = None) -> None:
        changed = device is not self._device or not self._attempted.is_set()
        changed |= refusal is not None and reason != self.reason
        self._device, self.reason, self.refusal = device, reason, refusal
        self._attempted.set()
        if changed:
            self._on_change(device, reason)

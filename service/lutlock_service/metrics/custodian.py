"""A custodian that counts what its workers bring it."""

import asyncio
import time
from collections.abc import Sequence
from functools import cached_property

from lutlock_service.audit.entry import Entry, Receipt
from lutlock_service.backends.jobs import BackendName, DeviceJob
from lutlock_service.custodian import Custodian
from lutlock_service.errors import Code, Refusal
from lutlock_service.metrics.meter import Meter, Reason, State
from lutlock_service.metrics.traffic import Traffic


class MeteredCustodian(Custodian):
    @cached_property
    def meter(self) -> Meter:
        return Meter()

    def _write(self, entries: Sequence[Entry], sent: float) -> list[Receipt]:
        try:
            receipts = super()._write(entries, sent)
        except Refusal as refusal:
            self.meter.commit_failures += refusal.code is Code.AUDIT_UNAVAILABLE
            raise
        # Once the receipts have gone.
        asyncio.get_running_loop().call_soon(
            self.meter.count, entries, receipts, time.monotonic() - sent
        )
        return receipts

    async def report_stall(self) -> None:
        self.meter.commit_failures += 1
        await super().report_stall()

    async def compute[T](self, job: DeviceJob[T], can_fall_back: bool) -> tuple[T, BackendName]:
        try:
            return await super().compute(job, can_fall_back)
        except Refusal as refusal:
            if can_fall_back and refusal.code is Code.DEVICE_BUSY:
                self.meter.fallbacks[Reason.QUEUE_FULL] += 1
            elif can_fall_back and refusal.code is Code.DEVICE_UNAVAILABLE:
                all_work = all(slot.device for slot in self._pool.slots)
                self.meter.fallbacks[Reason.UNSUPPORTED if all_work else Reason.DEVICE_DOWN] += 1
            raise

    async def report(self, traffic: Traffic) -> None:
        self.meter.traffic.add(traffic)

    async def metrics(self) -> bytes:
        """From memory alone, so that a store which hangs cannot hold it up."""
        head = self._log.head
        state = State(
            sealed=self._keys is None,
            audit_writable=self._log.writable,
            audit_seq=head.seq if head else None,
            devices=[slot.status() for slot in self._pool.slots],
        )
        return self.meter.exposition(state)

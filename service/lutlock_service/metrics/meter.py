"""The parent's counts, in Prometheus's text format.

Anyone who can reach the port may read them, since no token can be checked while the server is
sealed or its store is down, which is when they matter most. So every label's value is a word of
this program's or a number: never a name, an id, a path or anything else that a person wrote.
"""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from enum import StrEnum, auto
from itertools import accumulate
from typing import Any, NamedTuple

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from lutlock_service.audit.entry import Entry, Receipt
from lutlock_service.custody import DeviceState, DeviceStatus
from lutlock_service.metrics.traffic import BOUNDS, Durations, Traffic


class Reason(StrEnum):
    """Why a job went to software though the server has devices."""

    DEVICE_DOWN = auto()
    QUEUE_FULL = auto()
    UNSUPPORTED = auto()


class State(NamedTuple):
    sealed: bool
    audit_writable: bool
    audit_seq: int | None
    devices: Sequence[DeviceStatus]


class Meter:
    def __init__(self) -> None:
        # `increase` misses the first event of a series, so those that alerts use begin at zero.
        self.traffic = Traffic(Counter(dict.fromkeys((401, 500, 503), 0)))
        self.fallbacks = Counter(dict.fromkeys(Reason, 0))
        self.commit_failures = 0
        self.worker_restarts = 0
        self.certificate_expiry: datetime | None = None
        self._operations: Counter[tuple[str, str, str]] = Counter()
        self._commits = Durations()
        self._started = time.time()

    def count(self, entries: Sequence[Entry], receipts: Sequence[Receipt], seconds: float) -> None:
        self._commits.observe(seconds)
        self._operations.update(
            (entry.action, refusal.code if refusal else entry.outcome, entry.backend or "none")
            for entry, (_, _, refusal) in zip(entries, receipts, strict=True)
        )

    def exposition(self, state: State) -> bytes:
        return generate_latest(_Collected([*self._counts(), *self._gauges(state)]))

    def _counts(self) -> Iterator[Metric]:
        yield _counter(
            "operations",
            "Operations and refusals in the audit log. A batch counts once for each of its own.",
            dict(self._operations),  # The log's thread may add to it meanwhile.
            ("action", "outcome", "backend"),
        )
        yield _counter("http_responses", "Replies.", self.traffic.statuses, ("status",))
        yield _histogram(
            "http_request_duration",
            "From a request's headers to its reply.",
            self.traffic.durations,
        )
        yield _histogram("audit_commit_duration", "A worker's wait for a commit.", self._commits)
        yield _counter("audit_commit_failures", "Failed commits.", {(): self.commit_failures})
        yield _counter("fallbacks", "Jobs that no device took.", self.fallbacks, ("reason",))
        yield _counter("worker_restarts", "Workers that died.", {(): self.worker_restarts})

    def _gauges(self, state: State) -> Iterator[Metric]:
        yield _gauge("start_time_seconds", "When the server started.", {(): self._started})
        yield _gauge("sealed", "1 while sealed.", {(): state.sealed})
        yield _gauge("audit_writable", "0 while commits fail.", {(): state.audit_writable})
        if state.audit_seq is not None:
            yield _gauge("audit_head_seq", "The newest record seen.", {(): state.audit_seq})
        if self.certificate_expiry is not None:
            expiry = {(): self.certificate_expiry.timestamp()}
            yield _gauge("tls_expiry_time_seconds", "When the certificate expires.", expiry)
        devices = dict(enumerate(state.devices))
        in_service = {n: each.state is DeviceState.IN_SERVICE for n, each in devices.items()}
        yield _gauge("device_in_service", "1 while it takes jobs.", in_service, ("device",))
        queued = {n: each.queued for n, each in devices.items()}
        yield _gauge("device_queued_jobs", "Jobs on or waiting for it.", queued, ("device",))
        jobs = {
            (n, outcome): count
            for n, each in devices.items()
            for outcome, count in vars(each.counters).items()
        }
        yield _counter("device_jobs", "Jobs offered to it.", jobs, ("device", "outcome"))


class _Collected(NamedTuple):
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


def _counter(name: str, text: str, values: Mapping[Any, float], by: Sequence[str] = ()) -> Metric:
    return _filled(CounterMetricFamily(f"lutlock_{name}", text, labels=by), values)


def _gauge(name: str, text: str, values: Mapping[Any, float], by: Sequence[str] = ()) -> Metric:
    return _filled(GaugeMetricFamily(f"lutlock_{name}", text, labels=by), values)


def _filled(family: CounterMetricFamily | GaugeMetricFamily, values: Mapping[Any, float]) -> Metric:
    for labels, value in values.items():
        family.add_metric(list(map(str, labels if isinstance(labels, tuple) else [labels])), value)
    return family


def _histogram(name: str, text: str, durations: Durations) -> Metric:
    buckets = list(zip([*map(str, BOUNDS), "+Inf"], accumulate(durations.counts), strict=True))
    return HistogramMetricFamily(f"lutlock_{name}_seconds", text, buckets, durations.seconds)

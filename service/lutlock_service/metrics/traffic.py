"""Counts that cost a request next to nothing, and can be added up across processes."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field

BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0)


@dataclass
class Durations:
    counts: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS) + 1))
    """Up to each bound from the one before, and then beyond the last."""
    seconds: float = 0.0

    def observe(self, seconds: float) -> None:
        self.counts[bisect_left(BOUNDS, seconds)] += 1
        self.seconds += seconds

    def add(self, other: Durations) -> None:
        self.counts = [sum(pair) for pair in zip(self.counts, other.counts, strict=True)]
        self.seconds += other.seconds


@dataclass
class Traffic:
    """What only a worker sees: every reply, including reads and those that could not be audited."""

    statuses: Counter[int] = field(default_factory=Counter)
    durations: Durations = field(default_factory=Durations)

    def add(self, other: Traffic) -> None:
        self.statuses.update(other.statuses)
        self.durations.add(other.durations)

    def take(self) -> Traffic:
        """Leaves this one empty."""
        taken = Traffic(self.statuses, self.durations)
        self.statuses, self.durations = Counter(), Durations()
        return taken

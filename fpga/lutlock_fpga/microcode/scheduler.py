"""Gives each operation of a block its cycle.

List scheduling with insertion: in order of priority, each operation takes the earliest free cycle
that its dependencies allow. Priorities start as critical-path lengths. A seeded local search then
improves them, for longer in blocks where more is at stake.
"""

import bisect
import heapq
import random
from dataclasses import dataclass
from graphlib import TopologicalSorter

from lutlock_fpga.microcode.graph import Block, Operation
from lutlock_fpga.microcode.isa import DELAY_SLOTS
from lutlock_fpga.microcode.units import Units

_NUDGES_PER_TRIAL = 6
_NUDGE_CYCLES = 20.0


@dataclass(frozen=True)
class Schedule:
    cycles: dict[Operation, int]
    length: int


def schedule(block: Block) -> Schedule:
    problem = _Problem(block)
    priorities = problem.critical_paths()
    best = problem.place(priorities)
    groups = list(priorities)
    rng = random.Random(0)
    reach = max(_NUDGE_CYCLES, 2 * block.units.occupancy)
    for _ in range(block.repeats * sum(bool(group.takers) for group in groups)):
        nudged = dict(priorities)
        for _ in range(_NUDGES_PER_TRIAL):
            nudged[groups[int(rng.random() * len(groups))]] += reach * (2 * rng.random() - 1)
        trial = problem.place(nudged)
        if trial.length <= best.length:
            best, priorities = trial, nudged
    return best


class _Multipliers:
    """The cycles in which products start. They share one way in and out, and so many copies."""

    def __init__(self, units: Units) -> None:
        self._starts: list[int] = []
        self._occupancy = units.occupancy
        self._limits = [(1, units.product_interval), (units.multipliers, units.occupancy)]
        """At most so many starts may fall in any run of so many cycles."""

    @property
    def idle(self) -> int:
        """The cycle from which every copy is free."""
        return self._starts[-1] + self._occupancy if self._starts else 0

    def book(self, start: int) -> None:
        bisect.insort(self._starts, start)

    def first_free(self, start: int) -> int:
        while (later := max(self._within(start, *limit) for limit in self._limits)) > start:
            start = later
        return start

    def _within(self, start: int, most: int, cycles: int) -> int:
        """The first cycle from `start` on that keeps one limit."""
        starts = self._starts
        for index in range(bisect.bisect(starts, start - cycles), len(starts) - most + 1):
            first, last = starts[index], starts[index + most - 1]
            if last - cycles >= start:
                break
            if last - first < cycles:
                start = max(start, first + cycles)
        return start


class _Problem:
    def __init__(self, block: Block) -> None:
        self._block = block
        self._needs = {op: op.needs() for op in block.operations if op.leader is op}
        self._feeds: dict[Operation, list[Operation]] = {group: [] for group in self._needs}
        for group, needed in self._needs.items():
            for need in needed:
                self._feeds[need].append(group)

    def critical_paths(self) -> dict[Operation, float]:
        """For each group, the cycles from its issue to the end of the block, given free units."""
        order = list(TopologicalSorter(self._needs).static_order())
        path = {operation: float(operation.latency) for operation in self._block.operations}
        for group in reversed(order):
            for taker in group.takers:
                path[group] = max(path[group], group.latency + path[taker])
            for member in (group, *group.takers):
                for earlier, gap in member.after:
                    path[earlier] = max(path[earlier], gap + path[member])
        # Among a product's takers, the most urgent goes first.
        for group in order:
            group.takers.sort(key=lambda taker: -path[taker])
        return {group: path[group] for group in self._needs}

    def place(self, priorities: dict[Operation, float]) -> Schedule:
        cycles: dict[Operation, int] = {}
        issue: set[int] = set()
        multipliers = _Multipliers(self._block.units)
        rank = {
            group: (-priority, i, group) for i, (group, priority) in enumerate(priorities.items())
        }
        waiting = {group: len(needs) for group, needs in self._needs.items()}
        ready = sorted(rank[group] for group, count in waiting.items() if not count)
        while ready:
            group = heapq.heappop(ready)[2]
            if group.takers:
                self._place_product(group, cycles, issue, multipliers)
            else:
                cycles[group] = _first_free(_earliest(group, cycles), issue)
                issue.add(cycles[group])
            for later in self._feeds[group]:
                waiting[later] -= 1
                if not waiting[later]:
                    heapq.heappush(ready, rank[later])
        length = max([multipliers.idle, *(cycle + op.latency for op, cycle in cycles.items())])
        if leave := self._block.exit:
            soonest = max(length - 1 - DELAY_SLOTS, _earliest(leave, cycles))
            cycles[leave] = _first_free(soonest, issue)
            length = cycles[leave] + 1 + DELAY_SLOTS
        return Schedule(cycles, length)

    def _place_product(
        self,
        product: Operation,
        cycles: dict[Operation, int],
        issue: set[int],
        multipliers: _Multipliers,
    ) -> None:
        interval = self._block.units.product_interval
        soonest = [_earliest(taker, cycles) for taker in product.takers]
        start = max(_earliest(product, cycles), max(soonest) - product.latency - interval + 1)
        while True:
            start = multipliers.first_free(start)
            if start not in issue:
                emerges = start + product.latency
                free = [c for c in range(emerges, emerges + interval) if c not in issue]
                if taken := _share_out(free, soonest):
                    break
            start += 1
        cycles[product] = start
        cycles.update(zip(product.takers, taken, strict=True))
        issue.update(taken, [start])
        multipliers.book(start)


def _share_out(free: list[int], soonest: list[int]) -> list[int] | None:
    """For each taker in turn, the first free cycle that is not too soon; None if one has none."""
    taken: list[int] = []
    for cycle in soonest:
        slot = next((slot for slot in free if slot >= cycle and slot not in taken), None)
        if slot is None:
            return None
        taken.append(slot)
    return taken


def _earliest(operation: Operation, cycles: dict[Operation, int]) -> int:
    """The first cycle that its dependencies allow. Those within its own group always hold."""
    return max([0, *(cycles[op] + gap for op, gap in operation.after if op in cycles)])


def _first_free(cycle: int, taken: set[int]) -> int:
    while cycle in taken:
        cycle += 1
    return cycle

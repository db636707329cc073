"""Gives each operation of a block its cycle.

List scheduling with insertion: in order of priority, each operation takes the earliest free cycle
that its dependencies allow. Priorities start as critical-path lengths. A seeded local search then
improves them, for longer in blocks where more is at stake.
"""

import heapq
import random
from dataclasses import dataclass
from graphlib import TopologicalSorter

from lutlock_fpga.microcode.graph import Block, Operation
from lutlock_fpga.microcode.isa import DELAY_SLOTS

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
    for _ in range(block.repeats * sum(bool(group.takers) for group in groups)):
        nudged = dict(priorities)
        for _ in range(_NUDGES_PER_TRIAL):
            nudged[groups[int(rng.random() * len(groups))]] += _NUDGE_CYCLES * (
                2 * rng.random() - 1
            )
        trial = problem.place(nudged)
        if trial.length <= best.length:
            best, priorities = trial, nudged
    return best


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
        multiplier: set[int] = set()
        rank = {
            group: (-priority, i, group) for i, (group, priority) in enumerate(priorities.items())
        }
        waiting = {group: len(needs) for group, needs in self._needs.items()}
        ready = sorted(rank[group] for group, count in waiting.items() if not count)
        while ready:
            group = heapq.heappop(ready)[2]
            if group.takers:
                self._place_product(group, cycles, issue, multiplier)
            else:
                cycles[group] = _first_free(_earliest(group, cycles), issue)
                issue.add(cycles[group])
            for later in self._feeds[group]:
                waiting[later] -= 1
                if not waiting[later]:
                    heapq.heappush(ready, rank[later])
        length = max((cycle + op.latency for op, cycle in cycles.items()), default=0)
        if leave := self._block.exit:
            soonest = max(length - 1 - DELAY_SLOTS, _earliest(leave, cycles))
            cycles[leave] = _first_free(soonest, issue)
            length = cycles[leave] + 1 + DELAY_SLOTS
        return Schedule(cycles, length)

    def _place_product(
        self, product: Operation, cycles: dict[Operation, int], issue: set[int], busy: set[int]
    ) -> None:
        interval = self._block.units.product_interval
        soonest = [_earliest(taker, cycles) for taker in product.takers]
        start = max(_earliest(product, cycles), max(soonest) - product.latency - interval + 1)
        while True:
            if overlap := busy.intersection(range(start, start + interval)):
                start = max(overlap)
            elif start not in issue:
                emerges = start + product.latency
                free = [c for c in range(emerges, emerges + interval) if c not in issue]
                if taken := _share_out(free, soonest):
                    break
            start += 1
        cycles[product] = start
        cycles.update(zip(product.takers, taken, strict=True))
        issue.update(taken, [start])
        busy.update(range(start, start + interval))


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

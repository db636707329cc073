"""Flips one stored bit of a device's RTL during a command, and judges what the host receives."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import Enum

from . import storage, uart
from .probe import STRIDE

_AIM = range(-2, 10)
"""Cycles around an event in which its instruction or its value is in some pipeline."""
RECONNECTIONS = 2
"""A receiver that has missed a frame's length waits for a whole buffer, which is two flushes."""


class Verdict(Enum):
    HARMLESS = "harmless"
    STATUS = "detected: status"
    FRAME = "detected: frame"
    """The CRC fails, or the reply's length or number is not the one asked for."""
    SILENCE = "detected: silence"
    OFF_CURVE = "escaped: off the curve"
    """Only the driver's own check stands between this and the user."""
    PLAUSIBLE = "escaped: plausible"


ESCAPES = {Verdict.OFF_CURVE, Verdict.PLAUSIBLE}


@dataclass(frozen=True)
class Flip:
    cycle: int
    """Counted from the request's first bit."""
    target: storage.Storage
    bit: int
    word: int = 0

    def __str__(self):
        word = f" word {self.word}" if self.target.words > 1 else ""
        return f"{self.target.name}{word} bit {self.bit} in cycle {self.cycle}"


@dataclass(frozen=True)
class Outcome:
    flip: Flip
    verdict: Verdict
    next_verdict: Verdict
    """Of another request sent afterwards, with reconnections if it meets silence."""

    @property
    def escaped(self):
        return bool(ESCAPES & {self.verdict, self.next_verdict})

    @property
    def recovered(self):
        return self.next_verdict == Verdict.HARMLESS

    def __str__(self):
        return f"{self.flip}: {self.verdict.value}; then {self.next_verdict.value}"


class Flips:
    """One command. Its undisturbed run is recorded, and each flip branches off from that.

    A subclass says how to `_judge` the line's levels, and how to `_ask_again`.
    """

    def __init__(self, probe, command, rng):
        self._probe, self._command, self._rng = probe, command, rng
        self._next_verdicts = {}
        self._rx = uart.request(command)

        at_rest = probe.state
        self._states, self._tx = [at_rest], b""
        self._contents = {memory: probe.read(memory) for memory in probe.memories}
        self._written = {memory: set() for memory in probe.memories}
        for tx in probe.strides(self._rx):
            self._tx += tx
            self._states.append(probe.state)
            for memory, words in self._written.items():
                words.update(probe.read(memory).differences(self._contents[memory]))
        assert self._judge(self._tx) == Verdict.HARMLESS

        probe.state = at_rest
        reply, trace = probe.watch(command, [probe.INSTRUCTION, probe.DONE])
        self._issued = list(trace[probe.INSTRUCTION])
        done = list(trace[probe.DONE]).index(1)
        self._working = range(done - reply.cycles, done + 1)

    def uniform(self, count):
        """Any bit of any flip-flop, in any cycle in which the core works."""
        rng, registers = self._rng, self._probe.flip_flops
        for target in rng.choices(registers, [each.bits for each in registers], k=count):
            yield Flip(rng.choice(self._working), target, rng.randrange(target.bits))

    def in_written_words(self, count):
        """Any bit of a memory word that the command writes: working registers and buffers."""
        rng = self._rng
        pools = [(memory, sorted(words)) for memory, words in self._written.items() if words]
        for memory, words in rng.choices(pools, k=count):
            cycle = rng.choice(self._working)
            yield Flip(cycle, memory, rng.randrange(memory.bits), rng.choice(words))

    def in_fixed_words(self, count):
        """Any bit of the program, a constant or a table, spoiled before the command starts."""
        rng = self._rng
        pools = [
            (memory, words)
            for memory, contents in self._contents.items()
            if (words := [index for index, word in enumerate(contents) if word])
        ]
        for memory, words in rng.choices(pools, k=count):
            yield Flip(0, memory, rng.randrange(memory.bits), rng.choice(words))

    def aimed(self, count, among=lambda register: True):
        """`count` flips for each register of the source, however narrow, where it is in use.

        Half fall around a change of its value, from the request's first bit to the reply's last,
        and half around an instruction. A loop's body is no likelier than code that runs once.
        """
        rng = self._rng
        families = defaultdict(list)
        for register in filter(among, self._probe.flip_flops):
            families[register.family].append(register)
        kinds = defaultdict(list)
        for cycles in self._by_instruction(self._working):
            kinds[self._probe.kind(self._issued[cycles[0]])].append(cycles)
        targets = [rng.choice(members) for members in families.values()]
        self._probe.state = self._states[0]
        _, trace = self._probe.watch(self._command, [target.name for target in targets])
        for target in targets:
            values = list(trace[target.name])
            changes = self._by_instruction(
                cycle for cycle in range(1, len(values)) if values[cycle] != values[cycle - 1]
            )
            for _ in range(count):
                events = (
                    changes if changes and rng.getrandbits(1) else rng.choice(list(kinds.values()))
                )
                cycle = rng.choice(rng.choice(events)) + rng.choice(_AIM)
                yield Flip(min(max(cycle, 0), len(values) - 1), target, rng.randrange(target.bits))

    def run(self, flips):
        return [self._inject(flip) for flip in flips]

    def _by_instruction(self, cycles):
        groups = defaultdict(list)
        for cycle in cycles:
            groups[self._issued[cycle]].append(cycle)
        return list(groups.values())

    def _inject(self, flip):
        probe, rx = self._probe, self._rx.ljust(len(self._tx), uart.IDLE)
        stride = flip.cycle // STRIDE
        probe.state = self._states[stride]
        probe.run(rx[stride * STRIDE : flip.cycle])
        self._flip(flip)
        tx = self._tx[: flip.cycle] + probe.run(rx[flip.cycle : (stride + 1) * STRIDE])[0]

        for index, more in enumerate(probe.strides(self._rx[len(tx) :]), stride + 2):
            tx += more
            if index < len(self._states) and probe.state == self._states[index]:
                # No trace of the flip is left, so all that follows is the undisturbed run.
                return Outcome(flip, self._judge(tx + self._tx[len(tx) :]), Verdict.HARMLESS)
        # The wipe brings most runs to one of a few states, and the state decides all that follows.
        if (state := hashlib.sha256(probe.state).digest()) not in self._next_verdicts:
            self._next_verdicts[state] = self._ask_again()
        return Outcome(flip, self._judge(tx), self._next_verdicts[state])

    def _flip(self, flip):
        word = self._probe.read(flip.target)[flip.word]
        self._probe.write(flip.target, flip.word, word ^ 1 << flip.bit)


def failures(plan, outcomes):
    """Only loading the bitstream again mends a fixed word, so until then the device may refuse."""
    mendable = plan != Flips.in_fixed_words
    return [str(each) for each in outcomes if each.escaped or (mendable and not each.recovered)]


def report(runs):
    """Prints a table of (command, plan, outcomes), row by row, and returns the failures."""
    columns = ["command", "draw", "flips", *(verdict.value for verdict in Verdict)]
    print(_row(columns), _row("---" for _ in columns), sep="\n")
    failed = []
    for command, plan, outcomes in runs:
        tally = Counter(outcome.verdict for outcome in outcomes)
        cells = [command.name, plan.__name__, len(outcomes), *(tally[each] for each in Verdict)]
        print(_row(cells), flush=True)
        failed += [f"{command.name}, {failure}" for failure in failures(plan, outcomes)]
    return "\n".join(failed)


def _row(cells):
    return f"| {' | '.join(map(str, cells))} |"

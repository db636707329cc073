"""Flips one stored bit of the device's RTL during a command, and judges what the host receives.

`python -m tests.fpga.core.campaign PROFILE SCALE SEED` runs every draw at SCALE times CI's size.
"""

import hashlib
import itertools
import random
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import Enum

from lutlock_driver.commands import Opcode, Profile, Status
from lutlock_driver.curves import UNCOMPRESSED
from lutlock_driver.frames import FLUSH, Reply
from lutlock_driver.openssl import is_on_curve
from lutlock_fpga.microcode.isa import Op

from . import storage, uart
from .cases import random_case
from .probe import DONE, INSTRUCTION, STRIDE, Probe, op
from .subjects import FAST, MULTI

_AIM = range(-2, 10)
"""Cycles around an event in which its instruction or its value is in some pipeline."""
_RECONNECTIONS = 2
"""A receiver that has missed a frame's length waits for a whole buffer, which is two flushes."""


class Verdict(Enum):
    HARMLESS = "harmless"
    STATUS = "detected: status"
    FRAME = "detected: frame"
    """The CRC fails, or the reply's length or number is not the one asked for."""
    SILENCE = "detected: silence"
    OFF_CURVE = "escaped: off the curve"
    """Only the driver's own check stands between this and the user."""
    ON_CURVE = "escaped: on the curve"


ESCAPES = {Verdict.OFF_CURVE, Verdict.ON_CURVE}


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


class Campaign:
    """One seeded command. Its undisturbed run is recorded, and each flip branches off from that."""

    def __init__(self, probe, curve, opcode, seed=0):
        self._probe, self._rng = probe, random.Random(seed)
        self._case, self._next_case = (random_case(self._rng, curve, opcode) for _ in range(2))
        self._next_verdicts = {}
        self._rx = uart.request(self._case.command)

        at_rest = probe.state
        self._states, self._tx = [at_rest], b""
        self._contents = {memory: probe.read(memory) for memory in probe.memories}
        self._written = {memory: set() for memory in probe.memories}
        for tx in probe.strides(self._rx):
            self._tx += tx
            self._states.append(probe.state)
            for memory, words in self._written.items():
                words.update(probe.read(memory).differences(self._contents[memory]))
        assert judge(self._tx, self._case) == Verdict.HARMLESS

        probe.state = at_rest
        reply, trace = probe.watch(self._case.command, [INSTRUCTION, DONE])
        self._issued = list(trace[INSTRUCTION])
        done = list(trace[DONE]).index(1)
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

    def aimed(self, count):
        """`count` flips for each register of the source, however narrow, where it is in use.

        Half fall around a change of its value, from the request's first bit to the reply's last,
        and half around an instruction. A loop's body is no likelier than code that runs once.
        """
        rng = self._rng
        families = defaultdict(list)
        for register in self._probe.flip_flops:
            families[register.family].append(register)
        kinds = defaultdict(list)
        for cycles in self._by_instruction(self._working):
            kinds[op(self._issued[cycles[0]])].append(cycles)
        targets = [rng.choice(members) for members in families.values()]
        self._probe.state = self._states[0]
        _, trace = self._probe.watch(self._case.command, [target.name for target in targets])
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

    def sweep(self, targets, kind, cycles, ends=4):
        """Every bit of `targets`, in each of `cycles` from an instruction of this kind.

        Of many such, it takes those at the loop's ends, where a check has the least to go on.
        """
        issues = [cycle for cycle in self._working if op(self._issued[cycle]) == kind]
        assert targets
        for issue in sorted({*issues[:ends], *issues[-ends:]}):
            for target in targets:
                for delay, bit in itertools.product(range(cycles), range(target.bits)):
                    yield Flip(issue + delay, target, bit)

    def in_pauses(self):
        """For each pause of the program, the flip of its count that cuts it shortest."""
        (count,) = (each for each in self._probe.flip_flops if each.name.endswith("paused_q"))
        changes = (at for at in self._working if self._issued[at] != self._issued[at - 1])
        starts = {tuple(self._issued[at - 1 : at + 1]): at for at in changes}
        for (_, instruction), start in starts.items():
            if op(instruction) == Op.NOP and (length := instruction % (1 << count.bits)):
                bit = length.bit_length() - 1
                yield Flip(start + length - (1 << bit), count, bit)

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
        probe.write(flip.target, flip.word, probe.read(flip.target)[flip.word] ^ 1 << flip.bit)
        tx = self._tx[: flip.cycle] + probe.run(rx[flip.cycle : (stride + 1) * STRIDE])[0]

        for index, more in enumerate(probe.strides(self._rx[len(tx) :]), stride + 2):
            tx += more
            if index < len(self._states) and probe.state == self._states[index]:
                # No trace of the flip is left, so all that follows is the undisturbed run.
                return Outcome(flip, judge(tx + self._tx[len(tx) :], self._case), Verdict.HARMLESS)
        # The wipe brings most runs to one of a few states, and the state decides all that follows.
        if (state := hashlib.sha256(probe.state).digest()) not in self._next_verdicts:
            self._next_verdicts[state] = self._ask_again()
        return Outcome(flip, judge(tx, self._case), self._next_verdicts[state])

    def _ask_again(self):
        """First as it is, since the flush of a reconnection is slow to simulate."""
        case = self._next_case
        for number, flush in enumerate([b"", *[FLUSH] * _RECONNECTIONS], 2):
            tx = self._probe.rest(uart.levels(flush) + uart.request(case.command, number))
            if (verdict := judge(tx, case, number)) != Verdict.SILENCE:
                break
        return verdict


def judge(tx, case, number=1):
    """The worst thing that a host could take from these line levels."""
    replies = [each for each in uart.replies(tx) if isinstance(each, Reply)]
    answers = [each for each in replies if each.number == number]
    released = [
        each.payload
        for each in answers
        if each.status == Status.OK and len(each.payload) == len(case.answer)
    ]
    if wrong := [point for point in released if point != case.answer]:
        plausible = any(is_on_curve(case.curve, UNCOMPRESSED + point) for point in wrong)
        return Verdict.ON_CURVE if plausible else Verdict.OFF_CURVE
    if released:
        return Verdict.HARMLESS
    if any(each.status != Status.OK for each in answers):
        return Verdict.STATUS
    return Verdict.FRAME if 0 in tx else Verdict.SILENCE


PLANS = {
    Campaign.uniform: {Profile.FAST: 1000, Profile.MULTI: 100},
    Campaign.aimed: {Profile.FAST: 8, Profile.MULTI: 1},
    Campaign.in_written_words: {Profile.FAST: 200, Profile.MULTI: 30},
    Campaign.in_fixed_words: {Profile.FAST: 100, Profile.MULTI: 20},
}
"""Each way to draw flips, and its count in CI."""


def failures(plan, outcomes):
    """Only loading the bitstream again mends a fixed word, so until then the device may refuse."""
    mendable = plan != Campaign.in_fixed_words
    return [str(each) for each in outcomes if each.escaped or (mendable and not each.recovered)]


def main(name, scale, seed):
    profile = Profile[name.upper()]
    curve = dict([FAST, MULTI])[profile]
    columns = ["command", "draw", "flips", *(verdict.value for verdict in Verdict)]
    print(_row(columns), _row("---" for _ in columns), sep="\n")
    failed = []
    for opcode in (Opcode.ECDH, Opcode.PUBLIC_KEY):
        for plan, counts in PLANS.items():
            campaign = Campaign(Probe(profile), curve, opcode, int(seed))
            outcomes = campaign.run(plan(campaign, int(scale) * counts[profile]))
            tally = Counter(outcome.verdict for outcome in outcomes)
            cells = [opcode.name, plan.__name__, len(outcomes), *(tally[each] for each in Verdict)]
            print(_row(cells), flush=True)
            failed += [f"{opcode.name}, {failure}" for failure in failures(plan, outcomes)]
    sys.exit("\n".join(failed) or None)


def _row(cells):
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The fault campaign on the core.

`python -m tests.fpga.core.campaign PROFILE SCALE SEED` runs every draw at SCALE times the tests'.
"""

import itertools
import random
import sys

from lutlock_driver.commands import Profile, Status
from lutlock_driver.curves import UNCOMPRESSED
from lutlock_driver.frames import FLUSH, Reply
from lutlock_driver.openssl import is_on_curve
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.microcode.isa import Op

from . import uart
from .cases import random_case
from .flips import RECONNECTIONS, Flip, Flips, Verdict, report
from .probe import Probe, op
from .subjects import FAST, MULTI, NODSP


class Campaign(Flips):
    """One seeded command of the core, with nothing but the link around it."""

    def __init__(self, probe, curve, opcode, seed=0):
        rng = random.Random(seed)
        self._case, self._next_case = (random_case(rng, curve, opcode) for _ in range(2))
        super().__init__(probe, self._case.command, rng)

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

    def _judge(self, tx):
        return judge(tx, self._case)

    def _ask_again(self):
        """First as it is, since the flush of a reconnection is slow to simulate."""
        case = self._next_case
        for number, flush in enumerate([b"", *[FLUSH] * RECONNECTIONS], 2):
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
        return Verdict.PLAUSIBLE if plausible else Verdict.OFF_CURVE
    if released:
        return Verdict.HARMLESS
    if any(each.status != Status.OK for each in answers):
        return Verdict.STATUS
    return Verdict.FRAME if 0 in tx else Verdict.SILENCE


PLANS = {
    Campaign.uniform: {Profile.FAST: 1000, Profile.MULTI: 100, Profile.NODSP: 100},
    Campaign.aimed: {Profile.FAST: 8, Profile.MULTI: 1, Profile.NODSP: 1},
    Campaign.in_written_words: {Profile.FAST: 200, Profile.MULTI: 30, Profile.NODSP: 30},
    Campaign.in_fixed_words: {Profile.FAST: 100, Profile.MULTI: 20, Profile.NODSP: 20},
}
"""Each way to draw flips, and its count in the tests."""


def runs(profile, scale, seed):
    curve = dict([FAST, MULTI, NODSP])[profile]
    for opcode in (Opcode.ECDH, Opcode.PUBLIC_KEY):
        for plan, counts in PLANS.items():
            campaign = Campaign(Probe(profile), curve, opcode, seed)
            yield opcode, plan, campaign.run(plan(campaign, scale * counts[profile]))


if __name__ == "__main__":
    name, scale, seed = sys.argv[1:]
    sys.exit(report(runs(Profile[name.upper()], int(scale), int(seed))) or None)

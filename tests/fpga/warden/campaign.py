"""The fault campaign on the whole device, as it makes, wraps and uses device keys.

`python -m tests.fpga.warden.campaign PROFILE SCALE SEED` runs every draw at SCALE times CI's size.
"""

import random
import re
import sys

from cryptography.exceptions import InvalidTag

from lutlock_driver import keys
from lutlock_driver.commands import Command, Option, Profile, Status
from lutlock_driver.curves import P192, SECP256K1, UNCOMPRESSED
from lutlock_driver.errors import DeviceFailure
from lutlock_driver.frames import FLUSH, Reply
from lutlock_driver.keys import HostKey, Origin
from lutlock_service.backends import secp256k1, software
from tests.fpga.core import uart
from tests.fpga.core.flips import RECONNECTIONS, Flip, Flips, Verdict, report

from . import reference
from .probe import connected

CURVES = {Profile.FAST: SECP256K1, Profile.MULTI: P192, Profile.NODSP: SECP256K1}
COMMANDS = {
    Profile.FAST: (Command.GENERATE, Command.IMPORT, Command.ECDH, Command.ECDSA, Command.SCHNORR),
    Profile.MULTI: (Command.GENERATE, Command.ECDSA),
    Profile.NODSP: (Command.GENERATE, Command.ECDH, Command.ECDSA, Command.SCHNORR),
}
_SHARED = re.compile(r"u_root\.|u_requests\.(ram_output|loading|loaded)_q")


class Campaign(Flips):
    def __init__(self, probe, curve, command, seed=0):
        rng = random.Random(seed)
        self._curve, self._kind, self._session = curve, command, probe.session
        self._key = HostKey(curve, rng.randrange(1, curve.n).to_bytes(curve.size))
        self._public = software.public_key(curve, self._key.scalar)
        self._blob = reference.wrap(b"\1" + self._key.encoded[1:4], self._key.scalar)
        self._message = rng.randbytes(curve.size)
        arguments, options = {
            Command.ECDH: (self._blob + curve.generator[1:], Option.WRAPPED),
            Command.ECDSA: (self._blob + self._message, Option.WRAPPED),
            Command.SCHNORR: (
                self._blob + bytes(32) + self._message,
                Option.WRAPPED | Option.TAPROOT,
            ),
        }.get(command, (self._key.encoded, 0))
        sealed = probe.sealed(command, arguments, options)
        at_rest = probe.state
        self._undisturbed = self._session.open(sealed[1], probe.ask(sealed).payload)
        self._recovers = set()
        probe.state = at_rest
        super().__init__(probe, sealed, rng)

    def outside_the_core(self, count):
        """`aimed`, at the warden and the link. The core has a campaign of its own."""
        return self.aimed(count, lambda register: ".u_core." not in register.name)

    def at_the_cores_ports(self, count):
        """`aimed`, at what steers the core's reads, its writes and its end."""
        parts = ("u_integer_unit", "u_sequencer", "u_core.read_q", "u_core.execute_q", "written_q")
        return self.aimed(count, lambda r: ".u_core." in r.name and any(p in r.name for p in parts))

    def in_what_both_copies_read(self, count):
        """`count` cycles of each instruction, for each register that feeds the two copies alike."""
        rng, probe = self._rng, self._probe
        shared = [each for each in probe.flip_flops if _SHARED.search(each.name)]
        assert len(shared) == 6
        for cycles in self._by_instruction(self._working):
            for target in shared:
                for cycle in rng.choices(cycles, k=count):
                    yield Flip(cycle, target, rng.randrange(min(target.bits, 16)))

    def _judge(self, tx):
        if any(secret in uart.received(tx) for secret in (self._key.scalar, reference.ROOT)):
            return Verdict.PLAUSIBLE
        replies = [
            each for each in uart.replies(tx) if isinstance(each, Reply) and each.number == 1
        ]
        if not replies:
            return Verdict.FRAME if 0 in tx else Verdict.SILENCE
        if replies[0].status != Status.OK:
            return Verdict.STATUS
        try:
            answer = self._session.open(self._command[1], replies[0].payload)
        except DeviceFailure:
            return Verdict.FRAME
        if answer[0] != Status.OK:
            return Verdict.PLAUSIBLE if answer[2:] else Verdict.STATUS
        return Verdict.HARMLESS if self._is_right(answer) else Verdict.PLAUSIBLE

    def _is_right(self, answer):
        """A flip that only delays the command gives it other noise, and so another good answer."""
        curve, result = self._curve, answer[2:]
        if self._kind == Command.ECDSA:  # Another nonce would give the key away.
            return answer == self._undisturbed
        if self._kind == Command.SCHNORR:
            output = secp256k1.taproot_output_key(self._public, b"")
            return answer == self._undisturbed and secp256k1.verify_schnorr(
                output, self._message, result
            )
        if self._kind == Command.ECDH:
            return UNCOMPRESSED + result == self._public
        blob, point = result[: keys.size(curve)], UNCOMPRESSED + result[keys.size(curve) :]
        imported = self._kind == Command.IMPORT
        try:
            scalar = reference.unwrap(blob)
        except InvalidTag:
            return False
        return (
            blob[:4] == self._blob[:3] + bytes([Origin.IMPORTED * imported])
            and (scalar == self._key.scalar) == imported
            and software.public_key(curve, scalar) == point
        )

    def _flip(self, flip):
        self._flipped = flip.target.family
        super()._flip(flip)

    def _ask_again(self):
        """A restart is slow to follow, so that is done once for each register that causes one."""
        probe = self._probe
        try:
            verdict = self._use_the_key()
            if verdict != Verdict.HARMLESS and probe.condition() == Status.OK:
                if verdict == Verdict.STATUS and self._flipped in self._recovers:
                    return Verdict.HARMLESS
                verdict = probe.connect() and self._use_the_key()
                self._recovers |= {self._flipped} if verdict == Verdict.HARMLESS else set()
        except AssertionError, DeviceFailure, ValueError:
            verdict = Verdict.STATUS
        probe.session = self._session
        return verdict

    def _use_the_key(self):
        probe = self._probe
        for flush in [b"", *[FLUSH] * RECONNECTIONS]:
            sealed = probe.sealed(Command.PUBLIC_KEY, self._blob, Option.WRAPPED)
            for reply in uart.replies(probe.rest(uart.levels(flush) + uart.request(sealed, 2))):
                if isinstance(reply, Reply) and reply.number == 2:
                    answer = (
                        probe.session.open(sealed[1], reply.payload) if reply.payload else b"\0"
                    )
                    if answer[0] != Status.OK:
                        return Verdict.STATUS
                    right = UNCOMPRESSED + answer[2:] == self._public
                    return Verdict.HARMLESS if right else Verdict.PLAUSIBLE
        return Verdict.SILENCE


PLANS = {
    Campaign.uniform: {Profile.FAST: 20, Profile.MULTI: 3, Profile.NODSP: 6},
    Campaign.in_written_words: {Profile.FAST: 8, Profile.MULTI: 1, Profile.NODSP: 2},
    Campaign.in_fixed_words: {Profile.FAST: 4, Profile.MULTI: 1, Profile.NODSP: 2},
}
"""Each way to draw flips, and its count in CI for each command."""
AIMED = Campaign.outside_the_core, Campaign.at_the_cores_ports


def runs(profile, scale, seed):
    for command in COMMANDS[profile]:
        counts = {plan: scale * each[profile] for plan, each in PLANS.items()}
        if profile == Profile.FAST:
            counts |= dict.fromkeys((*AIMED, Campaign.in_what_both_copies_read), -(-scale // 5))
        for plan, count in counts.items():
            campaign = Campaign(connected(profile), CURVES[profile], command, seed)
            yield command, plan, campaign.run(plan(campaign, count))


if __name__ == "__main__":
    name, scale, seed = sys.argv[1:]
    sys.exit(report(runs(Profile[name.upper()], int(scale), int(seed))) or None)

"""One flipped bit never lets out a wrong key, blob or signature, nor leaves the device stuck."""

from dataclasses import replace

import pytest

from lutlock_driver.commands import Command, Profile
from lutlock_driver.curves import SECP256K1
from lutlock_fpga import profiles
from lutlock_fpga.warden.isa import Condition, Instruction, Op, Sink, Source
from tests.fpga.core.flips import Flip, Verdict, failures

from .campaign import AIMED, COMMANDS, CURVES, PLANS, Campaign
from .probe import MACHINE, Probe, connected


@pytest.mark.parametrize(
    ("profile", "command"),
    [(profile, command) for profile in COMMANDS for command in COMMANDS[profile]],
    ids=lambda each: each.name,
)
def test_no_flip_escapes_or_wedges(profile, command):
    campaign = Campaign(connected(profile), CURVES[profile], command)
    for plan, counts in PLANS.items():
        assert failures(plan, campaign.run(plan(campaign, counts[profile]))) == []


@pytest.mark.parametrize("plan", AIMED, ids=lambda plan: plan.__name__)
def test_no_flip_of_a_narrow_register_escapes_or_wedges(plan, rng):
    campaign = Campaign(connected(), SECP256K1, Command.IMPORT)
    outcomes = campaign.run(rng.sample(list(plan(campaign, 2)), 50))
    assert failures(plan, outcomes) == []
    assert {Verdict.HARMLESS, Verdict.STATUS} <= {outcome.verdict for outcome in outcomes}


@pytest.mark.parametrize("command", [Command.IMPORT, Command.ECDSA], ids=lambda each: each.name)
def test_no_flip_reaches_both_copies_alike(command):
    campaign, plan = Campaign(connected(), SECP256K1, command), Campaign.in_what_both_copies_read
    assert failures(plan, campaign.run(plan(campaign, 1))) == []


def verdicts(campaign, flips):
    return {outcome.verdict for outcome in campaign.run(flips)}


def test_it_is_the_second_copy_that_finds_a_wrong_nonce():
    """Such a signature verifies, and beside the right one it gives the key away."""

    class InBothCopies(Campaign):
        def _flip(self, flip):
            twin = self._probe.find(flip.target.name.replace("g_copy[0]", "g_copy[1]"))
            for each in (flip, replace(flip, target=twin)):
                super()._flip(each)

    flips = [Flip(at, connected().find(f"{MACHINE}.u_hash.hash_q"), 0) for at in (9_500, 11_000)]
    assert verdicts(Campaign(connected(), SECP256K1, Command.ECDSA), flips) == {Verdict.STATUS}
    assert Verdict.PLAUSIBLE in verdicts(InBothCopies(connected(), SECP256K1, Command.ECDSA), flips)


@pytest.mark.parametrize("command", [Command.ECDSA, Command.SCHNORR], ids=lambda each: each.name)
def test_it_is_verification_that_finds_a_wrong_s(command):
    """The constant is spoiled for good, and only the core's division uses it."""
    program = profiles.warden_image(Profile.FAST)
    code = list(program.instructions)
    for at, each in enumerate(code):
        if (each.op, each.source, each.sink) == (Op.XOR, Source.CORE, Sink.NOWHERE):
            code[at + 1] = Instruction(Op.JUMP, a=at + 2, b=Condition.ALWAYS)
    (address,) = (at for at, x in connected().image.constants.items() if x == 2**256 - SECP256K1.n)

    def verdict(probe):
        memories = [each for each in probe.memories if ".u_register_file." in each.name]
        return verdicts(
            Campaign(probe, SECP256K1, command), [Flip(0, each, 3, address) for each in memories]
        )

    assert verdict(connected()) <= {Verdict.STATUS, Verdict.HARMLESS}
    assert Verdict.PLAUSIBLE in verdict(
        Probe(program=replace(program, instructions=code)).connect()
    )

"""One flipped bit never releases a wrong point as good, and never leaves the device stuck."""

import random
from dataclasses import replace

import pytest

from lutlock_driver.commands import Opcode, Status
from lutlock_fpga.microcode.isa import CONSTANTS, Instruction, Op
from lutlock_fpga.microcode.units import WORD_BITS

from . import storage, uart
from .campaign import PLANS, Campaign, Flip, Verdict, failures
from .cases import random_case
from .probe import Probe

each_command = pytest.mark.parametrize(
    "opcode", [Opcode.ECDH, Opcode.PUBLIC_KEY], ids=lambda opcode: opcode.name
)


def narrow(part):
    """The control registers whose names hold `part`."""
    return [each for each in storage.flip_flops() if part in each.name and each.bits < WORD_BITS]


def escapes(outcomes):
    return [str(outcome) for outcome in outcomes if outcome.escaped]


def test_the_listed_registers_and_memories_are_the_whole_state(image, probe):
    """Their contents alone carry a command over to another device, at any point of its course."""
    rng = random.Random(0)
    case, other = random_case(rng), Probe(image)
    rx, at_rest = uart.request(case.command), probe.state
    whole = probe.rest(rx)
    rx = rx.ljust(len(whole), uart.IDLE)
    for cycle in rng.sample(range(len(whole)), 50):
        probe.state = at_rest
        probe.run(rx[:cycle])
        other.run(uart.request(random_case(rng).command) + uart.IDLE * rng.randrange(5000))
        other.state = probe.state
        assert other.run(rx[cycle:])[0] == whole[cycle:]


@each_command
@pytest.mark.parametrize("plan", PLANS, ids=lambda plan: plan.__name__)
def test_no_flip_escapes_or_wedges(image, plan, opcode):
    campaign = Campaign(image, opcode, seed=0)
    outcomes = campaign.run(plan(campaign, PLANS[plan]))
    assert failures(plan, outcomes) == []
    assert {Verdict.HARMLESS, Verdict.STATUS} <= {outcome.verdict for outcome in outcomes}


@each_command
def test_a_flipped_counter_cannot_fetch_a_good_point_from_the_wrong_row(image, opcode):
    campaign = Campaign(image, opcode, seed=0)
    flips = campaign.sweep(narrow("counter"), Op.DIGIT, 2 * image.units.digit)
    assert escapes(campaign.run(flips)) == []


@pytest.mark.parametrize("kind", [Op.STORE, Op.FINISH], ids=lambda kind: kind.name)
def test_the_point_that_is_written_is_the_point_that_is_checked(image, kind):
    campaign = Campaign(image, Opcode.PUBLIC_KEY, seed=0)
    cycles = image.units.latency(Instruction(kind)) + image.units.add
    assert escapes(campaign.run(campaign.sweep(narrow("u_integer_unit"), kind, cycles))) == []


@each_command
def test_a_spoiled_constant_cannot_vouch_for_itself(image, opcode):
    """A check that reads the same word as the computation would agree with it.

    Bit 1 is flipped, since a small and even error keeps the scalar's halves short and odd.
    """
    flips = [
        Flip(0, memory, 1, address)
        for memory in storage.memories()
        if ".u_register_file." in memory.name
        for address in image.constants.keys() & {0, *CONSTANTS}
    ]
    assert escapes(Campaign(image, opcode, seed=0).run(flips)) == []


def test_without_the_programs_checks_flips_escape_both_on_and_off_the_curve(image):
    unchecked = [
        Instruction() if (each.op, each.b) == (Op.REQUIRE, Status.FAULT) else each
        for each in image.instructions
    ]
    campaign = Campaign(replace(image, instructions=unchecked), Opcode.ECDH, seed=0)
    flips = [*campaign.uniform(50), *campaign.sweep(narrow("counter"), Op.DIGIT, 1)]
    assert {Verdict.OFF_CURVE, Verdict.ON_CURVE} <= {each.verdict for each in campaign.run(flips)}

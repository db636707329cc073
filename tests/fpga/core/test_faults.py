"""One flipped bit never releases a wrong point as good, and never leaves the device stuck."""

from dataclasses import replace

import pytest

from lutlock_driver.commands import Profile, Status
from lutlock_driver.curves import P256
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.microcode import interpreter
from lutlock_fpga.microcode.isa import CONSTANTS, Instruction, Op
from lutlock_fpga.microcode.units import WORD_BITS

from . import uart
from .campaign import PLANS, Campaign
from .cases import random_case
from .flips import Flip, Verdict, failures
from .probe import Probe
from .subjects import FAST, MULTI, NODSP, each_profile, on

each_routine = pytest.mark.parametrize(
    ("profile", "curve", "opcode"),
    [
        (*FAST, Opcode.ECDH),
        (*FAST, Opcode.PUBLIC_KEY),
        (*MULTI, Opcode.ECDH),
        pytest.param(*NODSP, Opcode.ECDH, marks=pytest.mark.thorough),
    ],
    ids=lambda each: each.name,
)
"""`multi` makes a key by the routine of its ECDH, and `nodsp`'s routines are those of `fast`."""


def narrow(probe, part):
    """The control registers whose names hold `part`."""
    return [each for each in probe.flip_flops if part in each.name and each.bits < WORD_BITS]


def escapes(outcomes):
    return [str(outcome) for outcome in outcomes if outcome.escaped]


@each_profile
def test_the_listed_registers_and_memories_are_the_whole_state(probe, profile, curve, some, rng):
    """Their contents alone carry a command over to another device, at any point of its course."""
    case, other = random_case(rng, curve), Probe(profile)
    rx, at_rest = uart.request(case.command), probe.state
    whole = probe.rest(rx)
    rx = rx.ljust(len(whole), uart.IDLE)
    for cycle in some(rng.sample(range(len(whole)), 50), 10):
        probe.state = at_rest
        probe.run(rx[:cycle])
        other.run(uart.request(random_case(rng, curve).command) + uart.IDLE * rng.randrange(5000))
        other.state = probe.state
        assert other.run(rx[cycle:])[0] == whole[cycle:]


@each_routine
@pytest.mark.parametrize("plan", PLANS, ids=lambda plan: plan.__name__)
def test_no_flip_escapes_or_wedges(probe, profile, curve, opcode, plan):
    campaign = Campaign(probe, curve, opcode)
    outcomes = campaign.run(plan(campaign, PLANS[plan][profile]))
    assert failures(plan, outcomes) == []
    assert {Verdict.HARMLESS, Verdict.STATUS} <= {outcome.verdict for outcome in outcomes}


@each_routine
def test_a_flipped_counter_cannot_fetch_a_good_point_by_the_wrong_digit(probe, curve, opcode, some):
    campaign = Campaign(probe, curve, opcode)
    flips = campaign.sweep(narrow(probe, "counter"), Op.DIGIT, 2 * probe.image.units.digit)
    assert escapes(campaign.run(some(list(flips), 40))) == []


@each_routine
def test_a_loop_of_the_wrong_length_is_found(probe, curve, opcode):
    """A table that is built in too few rounds, or too many, still holds points of the curve."""
    campaign = Campaign(probe, curve, opcode)
    assert escapes(campaign.run(campaign.sweep(narrow(probe, "counter"), Op.COUNT, 2))) == []


@on(MULTI, thorough=[NODSP])
def test_a_pause_that_is_cut_short_is_found(probe, curve, some):
    campaign = Campaign(probe, curve, Opcode.ECDH)
    outcomes = campaign.run(some(list(campaign.in_pauses()), 40))
    assert escapes(outcomes) == []
    assert Verdict.STATUS in {outcome.verdict for outcome in outcomes}


@on(NODSP)
@pytest.mark.parametrize("count", [20, pytest.param(400, marks=pytest.mark.thorough)])
def test_a_product_that_is_lost_late_or_misdealt_is_found(probe, curve, count, some):
    """The adder then takes another product in its place, which is a good residue too."""
    campaign = Campaign(probe, curve, Opcode.PUBLIC_KEY)
    targets = narrow(probe, "u_multiplier")
    flips = [
        *campaign.sweep(targets, Op.MULTIPLY, 6, ends=24),
        *campaign.sweep(targets, Op.ADD_PRODUCT, 1, ends=24),
    ]
    outcomes = campaign.run(some(flips, count))
    assert failures(Campaign.sweep, outcomes) == []
    assert Verdict.STATUS in {outcome.verdict for outcome in outcomes}


@pytest.mark.parametrize(
    ("profile", "curve", "kind"),
    [(*FAST, Op.STORE), (*FAST, Op.FINISH), (*MULTI, Op.STORE)],
    ids=lambda each: each.name,
)
def test_the_point_that_is_written_is_the_point_that_is_checked(probe, curve, kind, some):
    """Every flip of the correction is tried, since x ± p satisfies the curve's equation too."""
    campaign, units = Campaign(probe, curve, Opcode.PUBLIC_KEY), probe.image.units
    cycles = units.latency(Instruction(kind)) + units.add
    flips = list(campaign.sweep(narrow(probe, "u_integer_unit"), kind, cycles))
    corrections = [flip for flip in flips if flip.target.name.endswith(("add_q", "subtract_q"))]
    assert corrections
    assert escapes(campaign.run({*corrections, *some(flips, 300)})) == []


@on((Profile.MULTI, P256))
def test_a_flipped_comparison_cannot_choose_another_curve_of_the_same_size(probe, curve):
    campaign = Campaign(probe, curve, Opcode.PUBLIC_KEY)
    cycles = probe.image.units.latency(Instruction(Op.LOAD)) + probe.image.units.add
    assert escapes(campaign.run(campaign.sweep(narrow(probe, "borrow"), Op.LOAD, cycles, 1))) == []


@each_routine
def test_a_spoiled_constant_cannot_vouch_for_itself(probe, image, curve, opcode, rng):
    """A check that reads the same word as the computation would agree with it.

    Bit 1 is flipped, since a small and even error keeps the scalar's halves short and odd.
    """
    model = interpreter.run(image, *random_case(rng, curve, opcode).command)
    issued = [image.instructions[address] for address in set(model.addresses)]
    flips = [
        Flip(0, memory, 1, address)
        for memory in probe.memories
        if ".u_register_file." in memory.name
        for address in (0, *CONSTANTS)
        if any(instruction.reads(address) for instruction in issued)
    ]
    assert escapes(Campaign(probe, curve, opcode).run(flips)) == []


@each_profile
def test_without_the_programs_checks_flips_escape_on_and_off_the_curve(profile, image, curve):
    unchecked = [
        Instruction() if (each.op, each.b) == (Op.REQUIRE, Status.FAULT) else each
        for each in image.instructions
    ]
    probe = Probe(profile, replace(image, instructions=unchecked))
    campaign = Campaign(probe, curve, Opcode.ECDH)
    flips = [*campaign.uniform(10), *campaign.sweep(narrow(probe, "counter"), Op.DIGIT, 1, 1)]
    assert {Verdict.OFF_CURVE, Verdict.PLAUSIBLE} <= {each.verdict for each in campaign.run(flips)}

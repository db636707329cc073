"""What the RTL does, cycle by cycle, is the same for every secret; only its data differ."""

import re

import pytest

from lutlock_driver.commands import Profile, Status
from lutlock_fpga.core_commands import RANDOMNESS_SIZE, Opcode
from lutlock_fpga.microcode.assembler import assemble
from lutlock_fpga.microcode.graph import Block
from lutlock_fpga.microcode.isa import DIGIT_BITS, TABLE_SIZE, Condition, Op
from lutlock_fpga.microcode.program import Field, Program
from lutlock_fpga.microcode.program import Test as If
from lutlock_fpga.microcode.units import WORD_BITS
from lutlock_fpga.programs.request import MASK
from lutlock_fpga.simulator import bench

from . import cases
from .cases import random_case
from .probe import INSTRUCTION, READ_ADDRESS, WRITE_DATA, Probe, op
from .subjects import FAST, MULTI, NODSP, SLOW_MODULUS, each_command, each_curve, each_profile, on

NARROW_DATA = re.compile(
    r"u_digit_picker\.(candidates|negative|index)|u_integer_unit\.(zero|borrow|carry|add_|subtract)"
    r"|u_inverter\..*(delta|swap|odd)"
)
"""The digit, the comparisons and the divsteps' decisions: data, though narrower than a word."""


def control(probe):
    """All but the data of the core's units, so a new register is checked until it is excused."""

    def is_data(register):
        in_unit = re.match(r"u_core\.u_(?!sequencer)", register.name)
        return in_unit and (register.bits >= WORD_BITS or NARROW_DATA.search(register.name))

    core = [each for each in probe.flip_flops if each.name.startswith("u_core.")]
    return [INSTRUCTION, READ_ADDRESS, *(each.name for each in core if not is_data(each))]


def leaks(probe, commands):
    """The signals by which an observer could tell any of the commands from the first."""
    at_rest = probe.state
    reference, expected = probe.watch(commands[0], control(probe))
    lookups = [cycle for cycle, each in enumerate(expected[INSTRUCTION]) if op(each) == Op.LOOKUP]
    excused = {cycle + delay for cycle in lookups for delay in range(probe.image.units.add)}
    found = set()
    for command in commands[1:]:
        probe.state = at_rest
        reply, trace = probe.watch(command, control(probe))
        assert (reply.status, reference.status) == (Status.OK, Status.OK)
        if reply.cycles != reference.cycles:
            found.add("cycles")
        for name, signal in trace.items():
            cycles = signal.differences(expected[name])
            varying = 0
            for cycle in cycles:
                varying |= signal[cycle] ^ expected[name][cycle]
            # A lookup may carry its digit: an index, or a sign, which the adder takes as two bits.
            if not excused.issuperset(cycles) or varying.bit_count() > DIGIT_BITS + 1:
                found.add(name)
    return found


def variety(rng, curve, opcode):
    changes = [
        *({"scalar": scalar} for scalar in cases.edge_scalars(curve)),
        *({"scalar": scalar % curve.n} for scalar in cases.GLV_SCALARS[::3]),
        *({"randomness": each} for each in cases.EDGE_RANDOMNESS),
        *({"scalar": 1, "randomness": each} for each in cases.EDGE_RANDOMNESS),
        *({"peer": peer} for peer in cases.edge_points(curve)[::4] if opcode == Opcode.ECDH),
        *[{}] * 10,
    ]
    return [random_case(rng, curve, opcode)._replace(**change).command for change in changes]


def degenerate(rng, curve, opcode):
    """As many zeros as a valid request can have."""
    case = random_case(rng, curve, opcode)
    peer = case.peer and cases.edge_points(curve)[0]
    return case._replace(scalar=1, peer=peer, randomness=cases.UNIT_BLINDING[0]).command


@each_curve
@each_command
def test_the_cycle_count_is_one_number(profile, image, curve, opcode, some, rng):
    commands = [degenerate(rng, curve, opcode), *some(variety(rng, curve, opcode), 2)]
    results = bench.run(bench.build(profile), image, commands)
    assert {(each.status, each.cycles) for each in results} == {(Status.OK, results[0].cycles)}


@on(FAST, MULTI, SLOW_MODULUS, NODSP)
@each_command
def test_the_control_trace_is_one_trace(probe, curve, opcode, some, rng):
    commands = [degenerate(rng, curve, opcode), *some(variety(rng, curve, opcode)[::2], 2)]
    assert leaks(probe, commands) == set()


@pytest.mark.parametrize("profile", Profile, ids=lambda profile: profile.label)
@pytest.mark.parametrize(("squarings", "in_cycles"), [(1, False), (2, True)])
def test_a_branch_on_a_secret_is_found_even_if_its_arms_are_alike(
    profile, image, squarings, in_cycles
):
    mislabelled = Field(0, 2, secret=False)
    program = Program(image.units)
    total, other_arm = program.storage.variable(), Block()
    program.label(program.on_command)
    secret = program.load(mislabelled)
    program[total] = program.value(secret)
    program.jump(other_arm, If(Condition.IS_ZERO, secret))
    for arm, count in ((Block(), 1), (other_arm, squarings)):
        program.label(arm)
        for _ in range(count):
            program[total] = program[total] * program[total]
        program.jump(program.on_cleanup)
    program.label(program.on_cleanup)
    program.wipe_and_finish()
    probe = Probe(profile, assemble(program))

    assert leaks(probe, [(0, b"\0\1"), (0, b"\0\2")]) == set()
    found = leaks(probe, [(0, b"\0\1"), (0, b"\0\0")])
    assert found
    assert ("cycles" in found) == in_cycles


@each_profile
@each_command
def test_one_scalar_has_other_digits_in_each_run(probe, curve, opcode, rng):
    case = random_case(rng, curve, opcode)
    (reply, trace), (again, other) = (
        probe.watch(each.command, [INSTRUCTION, READ_ADDRESS])
        for each in (case, case._replace(randomness=rng.randbytes(RANDOMNESS_SIZE)))
    )
    lookups = sum(op(each) == Op.LOOKUP for each in trace[INSTRUCTION])
    moved = trace[READ_ADDRESS].differences(other[READ_ADDRESS])
    assert reply.payload == again.payload == case.answer
    # Two unrelated digits have the same index once in TABLE_SIZE.
    assert len(moved) > lookups * (1 - 2 / TABLE_SIZE)


@each_profile
@each_command
def test_the_mask_alone_changes_the_coordinates_and_no_digit(probe, curve, opcode, rng):
    case = random_case(rng, curve, opcode)
    remasked = case.randomness[: -MASK.size] + rng.randbytes(MASK.size)
    (reply, trace), (again, other) = (
        probe.watch(each.command, [READ_ADDRESS, WRITE_DATA])
        for each in (case, case._replace(randomness=remasked))
    )
    values, others = set(trace[WRITE_DATA]), set(other[WRITE_DATA])
    assert reply.payload == again.payload == case.answer
    assert trace[READ_ADDRESS] == other[READ_ADDRESS]
    # What stays is the split, the digits' tallies and the constant tables.
    assert len(values & others) < len(values) / 3

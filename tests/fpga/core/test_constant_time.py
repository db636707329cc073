"""What the RTL does, cycle by cycle, is the same for every secret; only its data differ."""

import random
import re
from functools import cache

import pytest

from lutlock_driver.commands import RANDOMNESS_SIZE, Opcode, Status
from lutlock_fpga.microcode.assembler import assemble
from lutlock_fpga.microcode.graph import Block
from lutlock_fpga.microcode.isa import DIGIT_BITS, TABLE_SIZE, Condition, Op
from lutlock_fpga.microcode.program import Field, Program
from lutlock_fpga.microcode.program import Test as If
from lutlock_fpga.microcode.units import WORD_BITS
from lutlock_fpga.programs.request import MASK
from lutlock_fpga.simulator import bench

from . import cases, storage
from .cases import random_case
from .probe import INSTRUCTION, READ_ADDRESS, WRITE_DATA, Probe, op

each_command = pytest.mark.parametrize(
    "opcode", [Opcode.ECDH, Opcode.PUBLIC_KEY], ids=lambda opcode: opcode.name
)

NARROW_DATA = re.compile(
    r"u_digit_picker\.(candidates|negative|index)|u_integer_unit\.(zero|borrow|carry|add_|subtract)"
    r"|u_inverter\..*(delta|swap|odd)"
)
"""The digit, the comparisons and the divsteps' decisions: data, though narrower than a word."""


@cache
def control():
    """All but the data of the core's units, so a new register is checked until it is excused."""

    def is_data(register):
        in_unit = re.match(r"u_core\.u_(?!sequencer)", register.name)
        return in_unit and (register.bits >= WORD_BITS or NARROW_DATA.search(register.name))

    core = [each for each in storage.flip_flops() if each.name.startswith("u_core.")]
    return [INSTRUCTION, READ_ADDRESS, *(each.name for each in core if not is_data(each))]


def leaks(probe, units, commands):
    """The signals by which an observer could tell any of the commands from the first."""
    at_rest = probe.state
    reference, expected = probe.watch(commands[0], control())
    lookups = [cycle for cycle, each in enumerate(expected[INSTRUCTION]) if op(each) == Op.LOOKUP]
    excused = {cycle + delay for cycle in lookups for delay in range(units.add)}
    found = set()
    for command in commands[1:]:
        probe.state = at_rest
        reply, trace = probe.watch(command, control())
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


def variety(opcode):
    rng = random.Random(0)
    changes = [
        *({"scalar": scalar} for scalar in cases.EDGE_SCALARS + cases.GLV_SCALARS),
        *({"randomness": each} for each in cases.EDGE_RANDOMNESS),
        *({"scalar": 1, "randomness": each} for each in cases.EDGE_RANDOMNESS),
        *({"peer": peer} for peer in cases.EDGE_POINTS if opcode == Opcode.ECDH),
        *[{}] * 20,
    ]
    return [random_case(rng, opcode)._replace(**change).command for change in changes]


@each_command
def test_the_cycle_count_is_one_number(image, opcode):
    results = bench.run(bench.build(), image, variety(opcode))
    assert {(result.status, result.cycles) for result in results} == {
        (Status.OK, results[0].cycles)
    }


@each_command
def test_the_control_trace_is_one_trace(probe, image, opcode):
    assert leaks(probe, image.units, variety(opcode)[::3]) == set()


@pytest.mark.parametrize(("squarings", "in_cycles"), [(1, False), (2, True)])
def test_a_branch_on_a_secret_is_found_even_if_its_arms_are_alike(image, squarings, in_cycles):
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
    probe = Probe(assemble(program))

    assert leaks(probe, image.units, [(0, b"\0\1"), (0, b"\0\2")]) == set()
    found = leaks(probe, image.units, [(0, b"\0\1"), (0, b"\0\0")])
    assert found
    assert ("cycles" in found) == in_cycles


@each_command
def test_one_scalar_has_other_digits_in_each_run(probe, opcode):
    rng = random.Random(0)
    case = random_case(rng, opcode)
    (reply, trace), (again, other) = (
        probe.watch(each.command, [INSTRUCTION, READ_ADDRESS])
        for each in (case, case._replace(randomness=rng.randbytes(RANDOMNESS_SIZE)))
    )
    lookups = sum(op(each) == Op.LOOKUP for each in trace[INSTRUCTION])
    moved = trace[READ_ADDRESS].differences(other[READ_ADDRESS])
    assert reply.payload == again.payload == case.answer
    # Two unrelated digits have the same index once in TABLE_SIZE.
    assert len(moved) > lookups * (1 - 2 / TABLE_SIZE)


@each_command
def test_the_mask_alone_changes_the_coordinates_and_no_digit(probe, opcode):
    rng = random.Random(0)
    case = random_case(rng, opcode)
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

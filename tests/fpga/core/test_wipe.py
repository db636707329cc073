"""After a command or a reset, the core is in one state, whatever secrets it was given."""

import random
from dataclasses import replace

import pytest

from lutlock_fpga.microcode.isa import WORKING, Instruction, Op
from lutlock_fpga.profiles import BUILDS

from . import cases, uart
from .cases import random_case
from .probe import DONE, Probe
from .subjects import FAST, MULTI, NODSP, each_profile, on

SEEDS = range(3)


def contents(probe):
    """The whole core, and the link's buffers."""
    core = [each for each in probe.flip_flops if each.name.startswith("u_core.")]
    return {each.name: probe.read(each).raw for each in core + probe.memories}


def remnants(snapshots):
    return {name for name in snapshots[0] if len({each[name] for each in snapshots}) > 1}


def left_by(probe, commands):
    """What differs in the core as it says that it is done, or anywhere once the reply has gone."""
    at_rest, when_done, afterwards = probe.state, [], []
    for command in commands:
        _, trace = probe.watch(command, [DONE])
        afterwards.append(contents(probe))
        probe.state = at_rest
        probe.run(uart.request(command).ljust(list(trace[DONE]).index(1), uart.IDLE))
        when_done.append(contents(probe))
        probe.state = at_rest
    return {name for name in remnants(when_done) if "u_core." in name} | remnants(afterwards)


def ecdhs(curve):
    return [random_case(random.Random(seed), curve) for seed in SEEDS]


@on(FAST, MULTI, NODSP)
def test_nothing_is_left_by_a_command(probe, curve):
    assert left_by(probe, [case.command for case in ecdhs(curve)]) == set()
    assert left_by(probe, [case._replace(peer=None).command for case in ecdhs(curve)]) == set()


@each_profile
def test_nothing_is_left_by_a_refusal(probe, profile, curve):
    refusals = [cases.refusals(case, BUILDS[profile].curves) for case in ecdhs(curve)]
    for name in refusals[0]:
        assert left_by(probe, [each[name][0] for each in refusals]) == set(), name


@each_profile
def test_nothing_is_left_by_a_reset_at_any_moment(probe, curve, some, rng):
    at_rest = probe.state
    requests = [uart.request(case.command) for case in ecdhs(curve)]
    for cycle in some(rng.sample(range(len(probe.rest(requests[0]))), 100), 15):
        snapshots = []
        for rx in requests:
            probe.state = at_rest
            probe.run(rx[:cycle].ljust(cycle, uart.IDLE))
            probe.reset()
            snapshots.append(contents(probe))
        assert remnants(snapshots) == set(), f"reset in cycle {cycle}"


@each_profile
def test_a_reset_brings_the_device_round_from_any_state_of_its_registers(probe, curve, some, rng):
    for _ in some(range(50), 10):
        for register in probe.flip_flops:
            probe.write(register, 0, rng.getrandbits(register.bits))
        probe.reset()
        case = random_case(rng, curve)
        assert probe.ask(case.command).payload == case.answer


@each_profile
@pytest.mark.parametrize(
    ("omitted", "place"),
    [
        (Instruction(Op.ADD, dst=WORKING[0]), "u_register_file"),
        (Instruction(Op.DIVSTEPS_START), "u_inverter"),
    ],
)
def test_a_wipe_that_omits_one_instruction_is_found(profile, image, curve, omitted, place):
    partial = [Instruction() if each == omitted else each for each in image.instructions]
    probe = Probe(profile, replace(image, instructions=partial))
    assert any(place in name for name in left_by(probe, [case.command for case in ecdhs(curve)]))


@on(NODSP)
def test_a_wipe_that_misses_a_copy_of_the_multiplier_is_found(profile, image, curve):
    instructions = list(image.instructions)
    instructions[instructions.index(Instruction(Op.MULTIPLY))] = Instruction()
    probe = Probe(profile, replace(image, instructions=instructions))
    left = left_by(probe, [case._replace(peer=None).command for case in ecdhs(curve)])
    assert any("g_unit" in name for name in left)

"""After a command or a reset, the core is in one state, whatever secrets it was given."""

import random
from dataclasses import replace

import pytest

from lutlock_fpga.microcode.isa import WORKING, Instruction, Op

from . import cases, storage, uart
from .cases import random_case
from .probe import DONE, Probe

SEEDS = range(3)


def contents(probe):
    """The whole core, and the link's buffers."""
    core = [each for each in storage.flip_flops() if each.name.startswith("u_core.")]
    return {each.name: probe.read(each).raw for each in core + storage.memories()}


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


def ecdhs():
    return [random_case(random.Random(seed)) for seed in SEEDS]


def test_nothing_is_left_by_a_command(probe):
    assert left_by(probe, [case.command for case in ecdhs()]) == set()
    assert left_by(probe, [case._replace(peer=None).command for case in ecdhs()]) == set()


def test_nothing_is_left_by_a_refusal(probe):
    refusals = [cases.refusals(case) for case in ecdhs()]
    for name in refusals[0]:
        assert left_by(probe, [each[name][0] for each in refusals]) == set(), name


def test_nothing_is_left_by_a_reset_at_any_moment(probe):
    at_rest = probe.state
    requests = [uart.request(case.command) for case in ecdhs()]
    for cycle in random.Random(0).sample(range(len(probe.rest(requests[0]))), 100):
        snapshots = []
        for rx in requests:
            probe.state = at_rest
            probe.run(rx[:cycle].ljust(cycle, uart.IDLE))
            probe.reset()
            snapshots.append(contents(probe))
        assert remnants(snapshots) == set(), f"reset in cycle {cycle}"


def test_a_reset_brings_the_device_round_from_any_state_of_its_registers(probe):
    rng = random.Random(0)
    for _ in range(50):
        for register in storage.flip_flops():
            probe.write(register, 0, rng.getrandbits(register.bits))
        probe.reset()
        case = random_case(rng)
        assert probe.ask(case.command).payload == case.answer


@pytest.mark.parametrize(
    ("omitted", "place"),
    [
        (Instruction(Op.ADD, dst=WORKING[0]), "u_register_file"),
        (Instruction(Op.DIVSTEPS_START), "u_inverter"),
    ],
)
def test_a_wipe_that_omits_one_instruction_is_found(image, omitted, place):
    partial = [Instruction() if each == omitted else each for each in image.instructions]
    probe = Probe(replace(image, instructions=partial))
    assert any(place in name for name in left_by(probe, [case.command for case in ecdhs()]))

"""What the warden does is the same for every secret, and none is left where it does not belong."""

import copy

import pytest

from lutlock_driver.commands import Command, Option, Status
from lutlock_driver.curves import SECP256K1
from lutlock_fpga.warden import isa
from tests.fpga.core import uart

from . import reference
from .probe import MACHINE, WARDEN, Probe, connected

G = SECP256K1.generator[1:]
REQUESTS = {
    Command.ECDH: (G, Option.WRAPPED),
    Command.ECDSA: (b"\1" * 32, Option.WRAPPED),
    Command.SCHNORR: (bytes(64), Option.WRAPPED | Option.TAPROOT),
    Command.IMPORT: (b"", 0),
}
SCALARS = [k.to_bytes(32) for k in (1, SECP256K1.n - 1, 2**255 // 3)]

each_command = pytest.mark.parametrize("command", REQUESTS, ids=lambda command: command.name)


def request(probe, command, scalar):
    rest, options = REQUESTS[command]
    header = bytes([bool(options), 0, 3, 0])
    key = reference.wrap(header, scalar) if options else header + bytes(28) + scalar
    return probe.sealed(command, key + rest, options)


def contents(probe):
    """Of the warden and the core. The link's registers hold only what was on the wire."""
    inside = (each for each in probe.flip_flops + probe.memories if each.name.startswith(WARDEN))
    return {each.name: probe.read(each).raw for each in inside}


def differing(snapshots):
    return {name for name in snapshots[0] if len({each[name] for each in snapshots}) > 1}


@each_command
def test_every_secret_gives_one_trace_and_leaves_one_state(command):
    """All three requests have one nonce, so that nothing but the key differs."""
    probe = connected()
    session, state = probe.session, probe.state
    sequencer = [each.name for each in probe.flip_flops if f"{MACHINE}.u_sequencer" in each.name]
    traces, states = [], []
    for scalar in SCALARS:
        probe.state, probe.session = state, copy.copy(session)
        sealed = request(probe, command, scalar)
        reply, trace = probe.watch(sealed, sequencer)
        assert session.open(sealed[1], reply.payload)[0] == Status.OK
        traces.append({name: signal.raw for name, signal in trace.items()})
        states.append(contents(probe))
    probe.session = session
    assert differing(traces) == set()
    of_the_replys_tag = "u_machine.high_byte_q", "u_machine.carry_q"
    assert [name for name in differing(states) if not name.endswith(of_the_replys_tag)] == []


@pytest.fixture(scope="module")
def unlike():
    """Two devices with no secret in common."""
    roots = reference.ROOT, bytes(32)
    probes = [Probe(root=root, seed=seed) for seed, root in enumerate(roots)]
    for probe, root in zip(probes, roots, strict=True):
        probe.connect(reference.wrapping_key_and_check_value(root)[1])
    return [(probe, probe.state) for probe in probes]


def left_in(probes):
    """The root store is part of the bitstream, so it is cut off and not wiped."""
    assert all(each.condition() == Status.ZEROISED for each in probes)
    return {
        name for name in differing([contents(each) for each in probes]) if ".u_root." not in name
    }


def test_the_button_leaves_nothing_at_any_moment(unlike, rng):
    for cycle in rng.sample(range(5_000, 60_000), 6):
        held_down = rng.getrandbits(1)
        for (probe, state), scalar in zip(unlike, SCALARS, strict=False):
            probe.state = state
            header = bytes([0, 0, 3, 0])
            rx = uart.request(probe.sealed(Command.ECDSA, header + bytes(28) + scalar + G[:32]))
            probe.run(rx.ljust(cycle, uart.IDLE))
            probe.surroundings.tamper = 1
            probe.run(uart.IDLE * 3)
            probe.surroundings.tamper = held_down
            probe.rest()
        assert left_in([probe for probe, _ in unlike]) == set(), cycle


def test_the_command_leaves_nothing_secret_and_a_restart_does_not_undo_it(unlike):
    probe, probe.state = unlike[0]
    assert reference.ROOT in probe.memory()
    assert probe.call(Command.ZEROISE) == (Status.OK, b"")
    assert sum(map(bool, probe.memory()[: isa.CONSTANTS.start])) <= 38  # Its description.
    probe.write(probe.find(f"{WARDEN}.restarting_q"), 0, 0xFF)
    probe.rest()
    assert probe.condition() == Status.ZEROISED
    probe.run(uart.IDLE, reset=True)  # As one flip in the board's own register would.
    probe.rest()
    assert probe.condition() == Status.ZEROISED
    probe.reset()
    assert probe.condition() == Status.OK

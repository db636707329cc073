"""The health tests, the generator and the self-test, on the RTL."""

from dataclasses import replace

import pytest

from lutlock_driver.commands import Command, Opcode, Profile, Status
from lutlock_driver.curves import SECP256K1
from lutlock_driver.keys import HostKey
from lutlock_fpga import profiles
from lutlock_fpga.warden import health, isa

from . import reference
from .probe import MACHINE, WARDEN, Probe, connected

ENTROPY = HostKey(SECP256K1, b"host" * 8)


def test_the_cutoffs_are_those_that_the_standard_tabulates():
    """SP 800-90B, table 2, for a binary source with half a bit of entropy in a sample, at 2^-20."""
    assert (health.repetition_cutoff(20), health.proportion_cutoff(20)) == (41, 793)


@pytest.mark.parametrize(
    ("ones", "condition"),
    [(0, Status.NO_ENTROPY), (256, Status.NO_ENTROPY), (230, Status.NO_ENTROPY), (160, Status.OK)],
)
def test_a_stuck_or_biased_source_stops_the_device_at_its_start(ones, condition):
    probe = Probe(ones=ones)
    assert probe.condition() == condition
    if condition != Status.OK:
        assert probe.ask((Opcode.HELLO, bytes(50))).status == condition


def test_the_proportion_test_finds_a_bias_that_has_no_long_run():
    probe = connected()
    probe.surroundings.ones = 215
    run = f"{MACHINE}.u_noise.run_q"
    for _ in range(5):  # A window that starts with a zero counts zeros.
        _, trace = probe.watch(probe.sealed(Command.GENERATE, ENTROPY.encoded), [run])
        assert max(trace[run]) < health.repetition_cutoff()
        if probe.condition() != Status.OK:
            return
    pytest.fail("the bias was not found")


def test_a_source_that_sticks_later_yields_no_key_and_leaves_no_secret():
    probe = connected()
    probe.surroundings.ones = 0
    assert probe.call(Command.GENERATE, ENTROPY.encoded) == (Status.NO_ENTROPY, b"")
    probe.surroundings.ones = 128
    assert probe.call(Command.DESCRIBE) == (Status.NO_ENTROPY, b"")
    assert reference.WRAPPING_KEY not in probe.memory()


def test_a_key_is_hmac_drbgs_output_after_a_reseed_with_noise_and_the_hosts_entropy():
    probe = connected()
    memory, sealed = probe.memory(), probe.sealed(Command.GENERATE, ENTROPY.encoded)
    ready, bits = (f"{MACHINE}.u_noise.{name}" for name in ("taken_q", "bits_q"))
    reply, trace = probe.watch(sealed, [ready, bits])
    noise = bytes(byte for byte, taken in zip(trace[bits], trace[ready], strict=True) if taken)
    assert 8 * len(noise) == health.WINDOW
    states = (
        (memory[at : at + 32], memory[at + 32 : at + 64]) for at in range(isa.CONSTANTS.start)
    )
    outputs = {reference.reseeded_output(*state, noise + ENTROPY.scalar) for state in states}
    assert reference.unwrap(probe.session.open(sealed[1], reply.payload)[2:66]) in outputs


def test_two_boots_yield_one_key_only_if_noise_root_and_host_all_repeat():
    def first_key(entropy=ENTROPY, root=reference.ROOT, seed=1):
        probe = Probe(root=root, seed=seed).connect(reference.wrapping_key_and_check_value(root)[1])
        status, result = probe.call(Command.GENERATE, entropy.encoded)
        assert status == Status.OK
        return result[64:]

    others = (
        first_key(seed=2),
        first_key(root=bytes(32)),
        first_key(replace(ENTROPY, scalar=bytes(32))),
    )
    assert first_key() == first_key() not in others


def test_a_device_starts_whatever_its_root_secret_and_noise(rng):
    for seed in range(12):
        assert Probe(root=rng.randbytes(32), seed=seed).condition() == Status.OK


def test_a_spoiled_root_secret_is_not_taken_for_another():
    probe = connected()
    store = probe.find(f"{WARDEN}.u_root.words")
    probe.write(store, 10, probe.read(store)[10] ^ 1)
    probe.reset()
    assert probe.condition() == Status.BAD_SELF_TEST


@pytest.mark.parametrize("spoiled", ["hash", "mac", "core"])
def test_a_device_that_miscomputes_fails_its_self_test(spoiled):
    program, image = profiles.warden_image(Profile.FAST), profiles.image(Profile.FAST)
    if spoiled == "core":  # Only division has this constant, and the core does not check division.
        fold = 2**256 - SECP256K1.n
        image = replace(image, constants={at: x + (x == fold) for at, x in image.constants.items()})
    else:
        old = {"hash": b"\x5c" * 32, "mac": (1).to_bytes(16, "little")}[spoiled]
        program = replace(program, constants=program.constants.replace(old, b"\2" + old[1:]))
    probe = Probe(program=program, image=image)
    assert probe.condition() == Status.BAD_SELF_TEST
    assert reference.ROOT not in probe.memory()

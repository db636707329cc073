"""What the RTL makes of frames that no honest driver would send."""

import pytest
from coincurve import PrivateKey

from lutlock_driver.commands import Command, Opcode, Status
from lutlock_driver.curves import SECP256K1
from lutlock_driver.session import Handshake
from lutlock_fpga import root_store

from .probe import Probe, connected
from .reference import CREDENTIALS, ROOT
from .test_keys import BLOB

IDENTITY = root_store.identity(ROOT)


@pytest.fixture
def probe():
    return connected()


def flipped(data, bit):
    return (int.from_bytes(data) ^ 1 << bit).to_bytes(len(data))


def test_a_frame_can_be_lost_but_not_replayed_or_delayed(probe):
    first, lost, last = (probe.sealed(Command.DESCRIBE) for _ in range(3))
    statuses = [probe.send(each)[0] for each in (first, first, last, lost, last)]
    assert statuses == [Status.OK, Status.REPLAYED, Status.OK, Status.REPLAYED, Status.REPLAYED]


def test_nonces_are_compared_whole(probe):
    for _ in range(256):
        probe.sealed(Command.DESCRIBE)
    frames = [probe.sealed(Command.DESCRIBE) for _ in range(256)]
    before = next(index for index, (_, payload) in enumerate(frames[:-1]) if payload[0] == 0xFF)
    statuses = [probe.send(frames[before + step])[0] for step in (0, 1, 0)]
    assert statuses == [Status.OK, Status.OK, Status.REPLAYED]


def test_an_altered_frame_is_refused_and_uses_up_nothing(probe, rng):
    opcode, payload = probe.sealed(Command.PUBLIC_KEY, BLOB.encoded, BLOB.option)
    for byte in range(len(payload)):
        altered = flipped(payload, 8 * byte + rng.randrange(8))
        assert probe.send((opcode, altered)) == (Status.BAD_TAG, b"")
    for altered in (payload[:-1], payload + b"\0", payload[:26]):
        assert probe.send((opcode, altered)) == (Status.BAD_TAG, b"")
    for altered in (b"", payload[:25], payload.ljust(251), payload.ljust(282), payload.ljust(512)):
        assert probe.send((opcode, altered)) == (Status.BAD_LENGTH, b"")
    assert probe.send((opcode, payload))[0] == Status.OK


def test_a_message_of_any_length_opens(probe, rng):
    for size in (*range(1, 34), 61, 62, 63, 126, 127, 190, 191, 224):
        assert probe.call(Command.DESCRIBE, rng.randbytes(size)) == (Status.BAD_LENGTH, b"")


def test_a_reply_cannot_be_sent_back_as_a_request(probe):
    reply = probe.ask(probe.sealed(Command.DESCRIBE))
    assert probe.ask((Opcode.SEALED, reply.payload)).status == Status.BAD_TAG


def test_nothing_is_done_in_the_clear_or_before_a_handshake(probe):
    fresh = Probe()
    assert fresh.ask(probe.sealed(Command.DESCRIBE)).status == Status.NO_SESSION
    assert fresh.ask((Opcode.CONFIRM, bytes(66))).status == Status.BAD_HANDSHAKE
    assert fresh.ask((Opcode.INFO, b"\0")).status == Status.BAD_LENGTH
    for opcode in (0, Command.ECDH, 0xFF):
        assert (
            probe.ask((opcode, BLOB.encoded + SECP256K1.generator[1:])).status == Status.BAD_OPCODE
        )


def test_a_bad_act_one_is_refused(probe):
    act = Handshake(CREDENTIALS.identity, IDENTITY, PrivateKey()).act_one
    for_another = Handshake(CREDENTIALS.identity, PrivateKey().public_key.format(), PrivateKey())
    off_the_curve, beyond_p = ((x).to_bytes(32) for x in (5, SECP256K1.p + 1))
    for bad in (
        for_another.act_one,
        b"\1" + act[1:],
        b"\0\4" + act[2:],
        flipped(act, 8 * 48),
        flipped(act, 0),
        *(act[:2] + x + act[34:] for x in (off_the_curve, beyond_p)),
    ):
        reply = probe.ask((Opcode.HELLO, bad))
        assert (reply.status, reply.payload) == (Status.BAD_HANDSHAKE, b"")
    assert probe.ask((Opcode.HELLO, act[:-1])).status == Status.BAD_LENGTH


def test_the_session_outlasts_a_handshake_that_fails_or_is_replayed(probe):
    recorded, _ = probe.greet(IDENTITY)
    greeted = probe.state
    for bit in (0, 8 * 20, 8 * 40, 8 * 65):
        probe.state = greeted
        assert probe.ask((Opcode.CONFIRM, flipped(recorded, bit))).status == Status.BAD_HANDSHAKE
    # Act one is the very same, and the device's ephemeral key is not.
    probe.greet(IDENTITY)
    assert probe.ask((Opcode.CONFIRM, recorded)).status == Status.BAD_HANDSHAKE
    assert probe.call(Command.PUBLIC_KEY, BLOB.encoded, BLOB.option)[0] == Status.OK


def test_a_new_session_ends_the_last_and_starts_locked():
    probe = Probe().connect()
    stale = probe.sealed(Command.DESCRIBE)
    act_three, probe.session = probe.greet(IDENTITY)
    assert probe.ask((Opcode.CONFIRM, act_three)).status == Status.OK
    assert probe.call(Command.PUBLIC_KEY, BLOB.encoded, BLOB.option)[0] == Status.LOCKED
    assert probe.ask(stale).status == Status.BAD_TAG
    # A second act three would wind the nonces back.
    assert probe.ask((Opcode.CONFIRM, act_three)).status == Status.BAD_HANDSHAKE

"""The host's half of the link's cryptography, against the exchange that BOLT 8 gives as a test."""

import pytest
from coincurve import PrivateKey

from lutlock_driver.errors import DeviceFailure
from lutlock_driver.session import Credentials, Handshake

from .responder import Responder

HOST, EPHEMERAL, DEVICE, DEVICES_EPHEMERAL = (
    PrivateKey(bytes([byte]) * 32) for byte in (0x11, 0x12, 0x21, 0x22)
)
ACT_ONE, ACT_TWO, ACT_THREE = map(
    bytes.fromhex,
    (
        "00036360e856310ce5d294e8be33fc807077dc56ac80d95d9cd4ddbd21325eff73f7"
        "0df6086551151f58b8afe6c195782c6a",
        "0002466d7fcae563e5cb09a0d1870bb580344804617879a14949cf22285f1bae3f27"
        "6e2470b93aac583c9ef6eafca3f730ae",
        "00b9e3a702e93e3a9948c2ed6e5fd7590a6e1c3a0344cfc9d5b57357049aa2235536"
        "1aa02e55a8fc28fef5bd6d71ad0c38228dc68b1c466263b47fdf31e560e139ba",
    ),
)


def handshake():
    return Handshake(HOST, DEVICE.public_key.format(), EPHEMERAL)


def flips(data):
    for bit in range(8 * len(data)):
        yield (int.from_bytes(data) ^ 1 << bit).to_bytes(len(data))


@pytest.fixture
def pair():
    responder = Responder(DEVICE, DEVICES_EPHEMERAL)
    assert responder.hello(ACT_ONE) == ACT_TWO
    responder.confirm(ACT_THREE)
    return handshake().finish(ACT_TWO)[1], responder


def test_the_acts_are_those_of_the_specification():
    assert handshake().act_one == ACT_ONE
    assert handshake().finish(ACT_TWO)[0] == ACT_THREE


def test_the_sending_key_is_that_of_the_specification(pair):
    """Its first message, "hello", is the second thing sealed: under nonce 1, after its length."""
    request = pair[0].seal(b"hello")
    assert (request[24:] + request[8:24]).hex() == "473180f396d88a8fb0db8cbcf25d2f214cf9ea1d95"


def test_no_other_act_two_is_accepted():
    for act in (*flips(ACT_TWO), ACT_TWO[:-1], ACT_TWO + b"\0", ACT_TWO[:1], b""):
        with pytest.raises(DeviceFailure):
            handshake().finish(act)


def test_a_reply_opens_only_unchanged_and_for_its_own_request(pair):
    session, responder = pair
    first, second = session.seal(b"one"), session.seal(b"two")
    reply = responder.seal(second, b"answer")
    assert (responder.open(second), session.open(second, reply)) == (b"two", b"answer")
    others = responder.seal(first, b"answer"), second[:8] + responder.seal(first, b"answer")[8:]
    for wrong in (*flips(reply), *others, second, reply[:-1], b""):
        with pytest.raises(DeviceFailure, match="not the device's own answer"):
            session.open(second, wrong)


def test_credentials_do_not_show_their_secret():
    credentials = Credentials(b"s" * 32)
    assert "sss" not in repr(credentials)
    assert len({credentials.secret, credentials.identity.secret, credentials.unlock_secret}) == 3

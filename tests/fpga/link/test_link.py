"""The link's RTL over its UART, with a double for the core."""

import random

import pytest

from lutlock_driver import frames
from lutlock_driver.commands import MAX_PAYLOAD, Status
from lutlock_driver.frames import FLUSH, QUEUE_DEPTH, Garbled, encode_request

from . import echo
from .echo import ECHO, Trick


@pytest.fixture(scope="module")
def program():
    return echo.build()


@pytest.fixture
def host(program):
    with echo.connect(program) as host:
        yield host


def assert_answers_next(host):
    """Replies come in order, so this also shows that nothing before it was answered."""
    host.send(0xFEED, ECHO, b"next")
    reply = host.receive()
    assert (reply.number, reply.status, reply.payload) == (0xFEED, Status.OK, b"next")


def test_every_length_comes_back_with_the_queue_kept_full(host):
    rng = random.Random(1)
    requests = [(rng.getrandbits(64), rng.randbytes(size)) for size in range(MAX_PAYLOAD + 1)]
    rng.shuffle(requests)
    for number, payload in requests[:QUEUE_DEPTH]:
        host.send(number, ECHO, payload)
    for index, request in enumerate(requests):
        reply = host.receive()
        assert (reply.number, reply.payload) == request
        for number, payload in requests[index + QUEUE_DEPTH :][:1]:
            host.send(number, ECHO, payload)


def test_the_header_carries_the_cores_status_and_cycles(host):
    assert host.call(Status.BAD_POINT, b"secret") == frames.Reply(
        number=0, status=Status.BAD_POINT, payload=b"", cycles=300, simulated=False
    )


def test_requests_are_received_while_the_core_works(host):
    host.port.write(b"".join(encode_request(n, Trick.SLOW, b"ab") for n in range(QUEUE_DEPTH)))
    assert [host.receive().number for _ in range(QUEUE_DEPTH)] == list(range(QUEUE_DEPTH))


def test_a_host_that_overfills_the_queue_loses_only_the_excess(host):
    host.port.write(b"".join(encode_request(n, Trick.SLOW, b"ab") for n in range(3 * QUEUE_DEPTH)))
    assert [host.receive().number for _ in range(QUEUE_DEPTH)] == list(range(QUEUE_DEPTH))
    assert_answers_next(host)


def test_another_version_is_named(host):
    header = frames.REQUEST_HEADER.pack(frames.REQUEST_MAGIC, frames.VERSION + 1, ECHO, 2, 7)
    host.port.write(frames.seal(header, b"ab"))
    reply = host.receive()
    assert (reply.number, reply.status, reply.payload) == (7, Status.BAD_VERSION, b"")


def test_a_frame_that_is_too_long_is_ignored(host):
    size = MAX_PAYLOAD + 1
    header = frames.REQUEST_HEADER.pack(frames.REQUEST_MAGIC, frames.VERSION, ECHO, size, 7)
    host.port.write(frames.seal(header, bytes(size)))
    assert_answers_next(host)


def test_no_frame_with_a_flipped_bit_is_answered(host):
    frame = encode_request(7, ECHO, b"odd")
    for bit in range(8 * len(frame)):
        host.port.write((int.from_bytes(frame) ^ 1 << bit).to_bytes(len(frame)) + FLUSH)
        assert_answers_next(host)


def test_a_flush_ends_a_frame_that_was_cut_anywhere(host):
    frame = encode_request(7, ECHO, b"\xff" * MAX_PAYLOAD)
    for cut in [*range(1, 20), *range(len(frame) - 6, len(frame))]:
        host.port.write(frame[:cut] + FLUSH)
        assert_answers_next(host)


def test_noise_between_frames_costs_nothing(host):
    rng = random.Random(2)
    half_magic = frames.REQUEST_MAGIC.to_bytes(2)[:1]
    for size in range(40):
        host.port.write(rng.randbytes(size) + half_magic * (size % 3))
        assert_answers_next(host)


def test_noise_made_of_pieces_of_frames_never_wedges_it(host):
    rng = random.Random(3)
    for _ in range(40):
        pieces = [encode_request(7, ECHO, rng.randbytes(rng.randrange(60))) for _ in range(12)]
        host.port.write(b"".join(p[: rng.randrange(len(p) - 4)] for p in pieces) + FLUSH)
        assert_answers_next(host)


@pytest.mark.parametrize("trick", [Trick.FLIP_REQUEST, Trick.FLIP_OPCODE, Trick.READ_BEYOND])
def test_a_bad_request_word_is_a_fault(host, trick):
    reply = host.call(trick, b"scalar")
    assert (reply.status, reply.payload) == (Status.FAULT, b"")
    assert_answers_next(host)


@pytest.mark.parametrize("trick", [Trick.FLIP_REPLY, Trick.SKIP_WRITE])
def test_a_bad_reply_word_spoils_the_crc(host, trick):
    assert host.call(trick, b"secret") == Garbled(number=0)
    assert_answers_next(host)


def test_a_flipped_pointer_drops_the_frame_and_the_link_recovers(host):
    host.port.write(encode_request(7, Trick.FLIP_POINTER, b"scalar") + FLUSH)
    assert_answers_next(host)


@pytest.mark.parametrize(
    "before",
    [
        encode_request(7, ECHO, b"\xff" * MAX_PAYLOAD),
        encode_request(7, Status.FAULT, b"\xff" * MAX_PAYLOAD),
        encode_request(7, ECHO, b"\xff" * MAX_PAYLOAD)[:-1] + b"?",
        encode_request(7, Trick.FLIP_POINTER, b"\xff" * MAX_PAYLOAD),
    ],
    ids=["answered", "refused", "bad CRC", "alarm"],
)
def test_no_word_outlives_its_command(host, before):
    words_of_the_asking = host.call(Trick.COUNT_UNWIPED).cycles
    assert 0 < words_of_the_asking < 16
    host.port.write(before + 2 * FLUSH)
    host.send(8, Trick.COUNT_UNWIPED)
    while (reply := host.receive()).number != 8:
        pass
    assert reply.cycles == words_of_the_asking


@pytest.mark.parametrize(("clock_mhz", "host_error"), [(80, -0.02), (100, 0.02)])
def test_a_boards_divisor_bears_a_host_whose_rate_is_off(clock_mhz, host_error):
    payload = bytes(range(256)) + bytes(64) + b"\xff" * 64
    with echo.connect(echo.build(clock_mhz * 1_000_000, host_error)) as host:
        assert host.call(ECHO, payload).payload == payload

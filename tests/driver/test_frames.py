import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lutlock_driver.commands import MAX_PAYLOAD, Opcode, Status
from lutlock_driver.frames import REPLY_MAGIC, Garbled, Reply, ReplyDecoder, encode_request

from .puppet import encode_reply

numbers = st.integers(0, 2**64 - 1)
noise = st.binary(max_size=40).filter(lambda data: REPLY_MAGIC.to_bytes(2) not in data)


def decode(*chunks):
    decoder = ReplyDecoder()
    return [reply for chunk in chunks for reply in decoder.feed(chunk)]


def test_the_frames_in_the_protocols_manual():
    assert encode_request(1, Opcode.INFO, b"") == bytes.fromhex(
        "a54c010100000000000000000001f90b1411"
    )
    assert decode(bytes.fromhex("a56c015a00040001000000cf000000000000000100010001ba2aa089")) == [
        Reply(1, Status.OK, bytes.fromhex("00010001"), cycles=207, simulated=True)
    ]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(noise, numbers, st.binary(max_size=MAX_PAYLOAD))), st.integers(1, 99))
def test_replies_are_found_among_noise_however_the_stream_is_cut(items, size):
    stream = b"".join(junk + encode_reply(number, payload) for junk, number, payload in items)
    replies = decode(*(stream[at : at + size] for at in range(0, len(stream), size)))
    assert [(r.number, r.payload) for r in replies] == [item[1:] for item in items]


def test_no_flipped_bit_passes_and_the_next_reply_survives_it():
    frame, following = encode_reply(1, b"odd"), encode_reply(2, bytes(MAX_PAYLOAD))
    for bit in range(8 * len(frame)):
        damaged = (int.from_bytes(frame) ^ 1 << bit).to_bytes(len(frame))
        assert [r.number for r in decode(damaged, following) if isinstance(r, Reply)] == [2]


def test_a_reply_that_begins_inside_a_cut_one_is_found():
    cut, found = decode(encode_reply(1, bytes(8))[:-8], encode_reply(2))
    assert (cut, found.number) == (Garbled(1), 2)


def test_an_echoed_request_is_no_reply():
    assert decode(encode_request(1, Opcode.SEALED, bytes(64)) * 2) == []


def test_a_payload_that_is_too_long_is_refused():
    with pytest.raises(ValueError, match="at most 512 bytes"):
        encode_request(1, Opcode.SEALED, bytes(MAX_PAYLOAD + 1))


def test_a_reply_does_not_print_its_payload():
    assert "secret" not in repr(decode(encode_reply(1, b"secret")))

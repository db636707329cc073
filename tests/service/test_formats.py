import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lutlock_driver.curves import SECP256K1
from lutlock_service.errors import Refusal
from lutlock_service.keys import formats
from tests.service.peer import Peer

PEER = Peer(0xC0FFEE)


def as_openssl_prints(digits):
    return "\n    ".join(textwrap.wrap(":".join(textwrap.wrap(digits, 2)), 45))


@pytest.mark.parametrize(
    "paste",
    [str, str.upper, "0x{}".format, " 0X{}\r\n".format, "\xa0{}\t".format, as_openssl_prints],
)
def test_keys_are_read_as_people_paste_them(paste):
    for form in (PEER.public_key, PEER.compressed):
        assert formats.read_public_key(SECP256K1, paste(form)).hex() == PEER.public_key
    assert formats.read_private_key(SECP256K1, paste(PEER.private_key)).hex() == PEER.private_key


@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.text()
    | st.binary(max_size=140).map(bytes.hex)
    | st.tuples(st.integers(0, 7), st.binary(min_size=32, max_size=32)).map(
        lambda parts: f"{parts[0]:02x}{parts[1].hex()}"
    )
)
def test_any_text_is_a_point_that_openssl_accepts_or_a_refusal(text):
    try:
        outcome = formats.read_public_key(SECP256K1, text)
    except Refusal as refusal:
        outcome = refusal.detail
    if isinstance(outcome, bytes):
        assert Peer(1).secret_with(outcome.hex()) == outcome[1:33].hex()
    else:
        assert len(text) < 30 or text not in outcome
